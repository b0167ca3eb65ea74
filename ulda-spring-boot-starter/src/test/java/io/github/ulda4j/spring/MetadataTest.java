package io.github.ulda4j.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.json.JSONArray;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

class MetadataTest {
  @Test
  void theMetadataForIdesDescribesEveryPropertyLimitAndTimeoutAndNothingElse() throws Exception {
    Class<?> properties = Class.forName("io.github.ulda4j.spring.internal.UldaProperties");

    assertThat(described())
        .as("spring-configuration-metadata.json")
        .containsExactlyInAnyOrderElementsOf(names("ulda", properties).toList());
  }

  private static List<String> described() throws Exception {
    List<String> names = new ArrayList<>();
    for (Resource file :
        new PathMatchingResourcePatternResolver()
            .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
      JSONArray properties =
          new JSONObject(file.getContentAsString(UTF_8)).getJSONArray("properties");
      for (int i = 0; i < properties.length(); i++) {
        JSONObject property = properties.getJSONObject(i);
        if (property.getString("name").startsWith("ulda.") && property.has("description")) {
          names.add(property.getString("name"));
        }
      }
    }
    return names;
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
