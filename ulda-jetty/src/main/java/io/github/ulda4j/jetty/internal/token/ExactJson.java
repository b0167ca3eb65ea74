package io.github.ulda4j.jetty.internal.token;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads a token's claims without rounding their numbers. Nimbus's parser rounds whatever is not a
 * {@code long} to a {@code double}, which gives two users or tenants with long numbers one name.
 */
final class ExactJson {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          // Otherwise the names in strangers' tokens would stay in a table that all parsers share.
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .build();

  private ExactJson() {}

  static Map<String, @Nullable Object> parseObject(String json) throws IOException {
    try (JsonParser parser = JSON.createParser(json)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw new JsonParseException(parser, "not an object");
      }
      return object(parser);
    }
  }

  private static Map<String, @Nullable Object> object(JsonParser parser) throws IOException {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      fields.put(name, value(parser));
    }
    return fields;
  }

  private static List<@Nullable Object> array(JsonParser parser) throws IOException {
    List<@Nullable Object> items = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(value(parser));
    }
    return items;
  }

  private static @Nullable Object value(JsonParser parser) throws IOException {
    return switch (parser.currentToken()) {
      case START_OBJECT -> object(parser);
      case START_ARRAY -> array(parser);
      case VALUE_STRING -> parser.getText();
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> number(parser);
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      default -> null;
    };
  }

  /**
   * A number stays a {@code Double} where no digit is lost and no other whole number rounds to it,
   * because records are stored under the name that it prints as, such as {@code 4711.0}.
   */
  private static Number number(JsonParser parser) throws IOException {
    BigDecimal exact = new BigDecimal(parser.getText());
    if (parser.currentToken() == JsonToken.VALUE_NUMBER_INT
        && exact.unscaledValue().bitLength() < Long.SIZE) {
      return exact.longValue();
    }
    double rounded = exact.doubleValue();
    if (Math.ulp(rounded) <= 1 && BigDecimal.valueOf(rounded).compareTo(exact) == 0) {
      return rounded;
    }
    return exact;
  }
}
