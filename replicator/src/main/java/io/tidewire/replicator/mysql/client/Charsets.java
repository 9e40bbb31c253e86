package io.tidewire.replicator.mysql.client;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.mysql.cj.CharsetMapping;
import java.nio.charset.Charset;

/** Finds the Java charset for decoding names in a client's character set. Values are never decoded: they stay bytes. */
public final class Charsets extends CharsetMapping {
    private Charsets() {}

    public static Charset inJava(String charset) {
        String encoding = charset.equals("binary") ? "UTF-8" : getStaticJavaEncodingForMysqlCharset(charset);
        return encoding != null && Charset.isSupported(encoding) ? Charset.forName(encoding) : US_ASCII;
    }
}
