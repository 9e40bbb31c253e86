package io.tidewire.proxy.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tidewire.proxy.wire.MalformedPacketException;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.stream.Stream;
import javax.crypto.Cipher;

/** The arithmetic of mysql_native_password and caching_sha2_password. A nonce is undecoded: each char is one byte. */
public final class Passwords {
    public static final String NATIVE = "mysql_native_password";
    public static final String CACHING_SHA2 = "caching_sha2_password";
    public static final int AUTH_SWITCH_REQUEST = 0xFE;

    /** The fixed packets of caching_sha2_password. */
    public enum Signal {
        FAST_AUTH_SUCCESS("\1\3"),
        PERFORM_FULL_AUTHENTICATION("\1\4"),
        REQUEST_PUBLIC_KEY("\2");

        private final String bytes;

        Signal(String bytes) {
            this.bytes = bytes;
        }

        public byte[] payload() {
            return bytes.getBytes(US_ASCII);
        }

        public boolean is(byte[] payload) {
            return Arrays.equals(payload, payload());
        }
    }

    private static final String RSA = "RSA/ECB/OAEPWithSHA-1AndMGF1Padding";

    /** The proxy's own RSA key pair, generated on first use and never stored. */
    private static final class ProxyKeyPair {
        static final KeyPair PAIR = generate();

        private static KeyPair generate() {
            try {
                KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
                generator.initialize(2048);
                return generator.generateKeyPair();
            } catch (NoSuchAlgorithmException e) {
                throw new AssertionError("every JVM has it", e);
            }
        }
    }

    private Passwords() {}

    static byte[] sha1(byte[]... parts) {
        return digest("SHA-1", parts);
    }

    private static byte[] digest(String algorithm, byte[]... parts) {
        try {
            MessageDigest digest = MessageDigest.getInstance(algorithm);
            Stream.of(parts).forEach(digest::update);
            return digest.digest();
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has it", e);
        }
    }

    private static byte[] xor(byte[] bytes, byte[] mask) {
        byte[] result = bytes.clone();
        for (int i = 0; i < result.length && mask.length > 0; i++) {
            result[i] ^= mask[i % mask.length];
        }
        return result;
    }

    /** Turns SHA1(password) into the answer to a challenge, and that answer back into SHA1(password). */
    static byte[] nativeMask(byte[] bytes, String nonce, byte[] storedHash) {
        return xor(bytes, sha1(nonce.getBytes(ISO_8859_1), storedHash));
    }

    static byte[] sha2Answer(byte[] password, String nonce) {
        byte[] once = digest("SHA-256", password);
        return xor(once, digest("SHA-256", digest("SHA-256", once), nonce.getBytes(ISO_8859_1)));
    }

    /** The packet that gives a client the proxy's public key. */
    public static byte[] publicKeyPacket() {
        String key = Base64.getMimeEncoder(64, new byte[] {'\n'})
                .encodeToString(ProxyKeyPair.PAIR.getPublic().getEncoded());
        return ("\1-----BEGIN PUBLIC KEY-----\n" + key + "\n-----END PUBLIC KEY-----\n").getBytes(US_ASCII);
    }

    /** Decrypts what a client has encrypted with the key of {@link #publicKeyPacket}. */
    public static byte[] decrypt(byte[] payload, String nonce) {
        return xor(crypt(Cipher.DECRYPT_MODE, ProxyKeyPair.PAIR.getPrivate(), payload), nonce.getBytes(ISO_8859_1));
    }

    /** Encrypts a password, which ends with a zero byte, with the key in a server's packet. */
    public static byte[] encrypt(byte[] password, String nonce, byte[] keyPacket) {
        try {
            byte[] encoded =
                    Base64.getMimeDecoder().decode(new String(keyPacket, US_ASCII).replaceAll("-----[A-Z ]+-----", ""));
            Key key = KeyFactory.getInstance("RSA").generatePublic(new X509EncodedKeySpec(encoded));
            return crypt(Cipher.ENCRYPT_MODE, key, xor(password, nonce.getBytes(ISO_8859_1)));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new MalformedPacketException("no RSA key for the password");
        }
    }

    private static byte[] crypt(int mode, Key key, byte[] input) {
        try {
            Cipher cipher = Cipher.getInstance(RSA);
            cipher.init(mode, key);
            return cipher.doFinal(input);
        } catch (GeneralSecurityException e) {
            throw new MalformedPacketException("a password or key that RSA cannot take");
        }
    }
}
