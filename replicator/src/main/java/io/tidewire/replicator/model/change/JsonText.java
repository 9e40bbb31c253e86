package io.tidewire.replicator.model.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads and prints JSON text in the form that MySQL prints. */
public final class JsonText {
    /** The servers limit the length of a value; they nest 100 deep, which Jackson's default allows. */
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private JsonText() {}

    /**
     * Parses UTF-8 text. A fraction that MySQL would print differently as a double, such as 1.50, is read as a DECIMAL.
     *
     * @throws IllegalArgumentException if it is not JSON
     */
    public static Json parse(byte[] text) {
        try (JsonParser parser = FACTORY.createParser(new String(text, UTF_8))) {
            if (parser.nextToken() == null) {
                throw new IllegalArgumentException("empty text is not JSON");
            }
            Json value = value(parser);
            if (parser.nextToken() != null) {
                throw new IllegalArgumentException("text follows the JSON value");
            }
            return value;
        } catch (IOException e) {
            throw new IllegalArgumentException("the text is not JSON", e);
        }
    }

    private static Json value(JsonParser parser) throws IOException {
        if (parser.hasToken(JsonToken.START_OBJECT)) {
            Map<String, Json> members = new LinkedHashMap<>();
            while (parser.nextToken() != JsonToken.END_OBJECT) {
                String key = parser.currentName();
                parser.nextToken();
                members.put(key, value(parser));
            }
            return new Json.Members(members);
        }
        if (parser.hasToken(JsonToken.START_ARRAY)) {
            List<Json> elements = new ArrayList<>();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                elements.add(value(parser));
            }
            return new Json.Elements(elements);
        }
        String text = parser.getText();
        Json.Type type = switch (parser.currentToken()) {
            case VALUE_STRING -> Json.Type.STRING;
            case VALUE_NUMBER_INT -> integerType(new BigInteger(text));
            case VALUE_NUMBER_FLOAT ->
                text.contains("e") || text.equals(print(Double.parseDouble(text)))
                        ? Json.Type.DOUBLE
                        : Json.Type.DECIMAL;
            default -> Json.Type.LITERAL;
        };
        return new Json.Scalar(type, text);
    }

    private static Json.Type integerType(BigInteger number) {
        if (number.bitLength() < 64) {
            return Json.Type.INTEGER;
        }
        return number.signum() > 0 && number.bitLength() == 64 ? Json.Type.UNSIGNED : Json.Type.DECIMAL;
    }

    public static String print(Json value) {
        StringBuilder out = new StringBuilder();
        print(value, out);
        return out.toString();
    }

    private static void print(Json value, StringBuilder out) {
        String separator = "";
        if (value instanceof Json.Members object) {
            out.append('{');
            for (Map.Entry<String, Json> member : object.members().entrySet()) {
                quote(member.getKey(), out.append(separator));
                print(member.getValue(), out.append(": "));
                separator = ", ";
            }
            out.append('}');
        } else if (value instanceof Json.Elements array) {
            out.append('[');
            for (Json element : array.elements()) {
                print(element, out.append(separator));
                separator = ", ";
            }
            out.append(']');
        } else if (value instanceof Json.Scalar scalar) {
            if (scalar.type().isNumber() || scalar.type() == Json.Type.LITERAL) {
                out.append(scalar.text());
            } else {
                quote(scalar.text(), out);
            }
        }
    }

    private static void quote(String text, StringBuilder out) {
        out.append('"');
        if (needsEscapes(text)) {
            JsonStringEncoder.getInstance().quoteAsString(text, out);
        } else {
            out.append(text); // The encoder appends one character at a time.
        }
        out.append('"');
    }

    private static boolean needsEscapes(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c == '"' || c == '\\') {
                return true;
            }
        }
        return false;
    }

    /** The shortest digits that parse back to the same double, in MySQL's format. */
    public static String print(double number) {
        if (number == 0 || !Double.isFinite(number)) {
            return Double.toString(number);
        }
        BigDecimal exact = new BigDecimal(NumberOutput.toString(number, true)).stripTrailingZeros();
        int beforePoint = exact.precision() - exact.scale();
        if (beforePoint > -15 && (beforePoint <= 15 || exact.scale() > 0)) {
            return exact.scale() > 0 ? exact.toPlainString() : exact.toPlainString() + ".0";
        }
        return exact.scaleByPowerOfTen(1 - beforePoint).toPlainString() + "e" + (beforePoint - 1);
    }

    /** The same value with sorted members and one spelling for each number, for comparing across kinds of server. */
    public static Json canonical(Json value) {
        if (value instanceof Json.Members object) {
            Map<String, Json> members = new TreeMap<>();
            object.members().forEach((key, member) -> members.put(key, canonical(member)));
            return new Json.Members(members);
        }
        if (value instanceof Json.Scalar scalar) {
            return scalar.type().isNumber()
                    ? new Json.Scalar(
                            Json.Type.DECIMAL,
                            new BigDecimal(scalar.text()).stripTrailingZeros().toString())
                    : scalar;
        }
        return new Json.Elements(
                value.children().stream().map(JsonText::canonical).toList());
    }
}
