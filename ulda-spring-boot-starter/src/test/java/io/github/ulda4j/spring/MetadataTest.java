package io.github.ulda4j.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Timeout;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.json.JSONArray;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

class MetadataTest {
  @Test
  void theMetadataForIdesDescribesEveryPropertyLimitAndTimeoutAndNothingElse() throws Exception {
    Class<?> properties = Class.forName("io.github.ulda4j.spring.internal.UldaProperties");

    assertThat(described().keySet())
        .as("spring-configuration-metadata.json")
        .containsExactlyInAnyOrderElementsOf(names("ulda", properties).toList());
  }

  @ParameterizedTest
  @EnumSource(Timeout.class)
  void theMetadataGivesATimeoutsTrueDefault(Timeout timeout) throws Exception {
    JSONObject property = described().get("ulda.timeouts." + dashed(timeout.name()));

    assertThat(DurationStyle.detectAndParse(property.getString("defaultValue")))
        .isEqualTo(timeout.defaultValue());
  }

  private static Map<String, JSONObject> described() throws Exception {
    Map<String, JSONObject> byName = new HashMap<>();
    for (Resource file :
        new PathMatchingResourcePatternResolver()
            .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
      JSONArray properties =
          new JSONObject(file.getContentAsString(UTF_8)).getJSONArray("properties");
      for (int i = 0; i < properties.length(); i++) {
        JSONObject property = properties.getJSONObject(i);
        if (property.getString("name").startsWith("ulda.") && property.has("description")) {
          byName.put(property.getString("name"), property);
        }
      }
    }
    return byName;
  }

  private static Stream<String> names(String prefix, Class<?> record) {
    return Arrays.stream(record.getRecordComponents()).flatMap(part -> names(prefix, part));
  }

  private static Stream<String> names(String prefix, RecordComponent part) {
    String name = prefix + "." + dashed(part.getName());
    if (part.getType() == Map.class) {
      Class<?> keys =
          (Class<?>) ((ParameterizedType) part.getGenericType()).getActualTypeArguments()[0];
      return Arrays.stream(keys.getEnumConstants()).map(key -> name + "." + dashed(key.toString()));
    }
    return part.getType().isRecord() ? names(name, part.getType()) : Stream.of(name);
  }

  private static String dashed(String name) {
    return name.replaceAll("_|(?<=[a-z])(?=[A-Z])", "-").toLowerCase(Locale.ROOT);
  }
}
