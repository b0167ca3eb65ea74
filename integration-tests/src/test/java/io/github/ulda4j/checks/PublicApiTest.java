package io.github.ulda4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.postgres.PostgresStorage;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PublicApiTest {
  private static final Pattern INTERNAL =
      Pattern.compile("io\\.github\\.ulda4j\\.(\\w+\\.)*internal\\.");

  @Test
  void noPublicSignatureNamesAnInternalType() throws Exception {
    List<Class<?>> types = new ArrayList<>();
    for (String file : Project.files("ulda-*/src/main/java/**/[A-Z]*.java").keySet()) {
      String name =
          file.replaceAll("[/\\\\]", ".").replaceAll(".*src\\.main\\.java\\.|\\.java$", "");
      if (!INTERNAL.matcher(name).find()) {
        types.add(Class.forName(name, false, getClass().getClassLoader()));
      }
    }

    assertThat(types)
        .contains(AccessPolicy.class, UldaServer.class, PostgresStorage.class, UldaClient.class);
    assertThat(types.stream().flatMap(PublicApiTest::leaks)).isEmpty();
  }

  @Test
  void theExamplesUseThePublicApiAlone() throws IOException {
    assertThat(Project.files("examples/*/src/**.java"))
        .isNotEmpty()
        .allSatisfy(
            (file, source) -> assertThat(INTERNAL.matcher(source).find()).as(file).isFalse());
  }

  @Test
  void aLeakIsFoundWhereverASignatureHasIt() {
    assertThat(leaks(Leaky.class)).hasSize(4);
  }

  public abstract static class Leaky implements Consumer<Settings[]> {
    protected List<? extends Settings> field;
    Settings hidden;

    protected Leaky(Settings settings) {}

    public interface Nested {
      Optional<Settings> method();
    }
  }

  private static Stream<String> leaks(Class<?> type) {
    if (!isVisible(type.getModifiers())) {
      return Stream.empty();
    }
    Stream<String> signatures =
        Stream.of(
                Stream.concat(
                        Stream.ofNullable(type.getGenericSuperclass()),
                        Stream.of(type.getGenericInterfaces()))
                    .map(Type::getTypeName),
                Stream.concat(Stream.of(type.getDeclaredFields()), Stream.of(type.getFields()))
                    .filter(field -> isVisible(field.getModifiers()))
                    .map(field -> field.toGenericString()),
                Stream.of(
                        type.getDeclaredConstructors(),
                        type.getDeclaredMethods(),
                        type.getMethods())
                    .flatMap(Stream::of)
                    .filter(member -> isVisible(member.getModifiers()))
                    .map(member -> member.toGenericString()))
            .flatMap(Function.identity());
    return Stream.concat(
        signatures
            .distinct()
            .filter(INTERNAL.asPredicate())
            .map(leak -> type.getName() + ": " + leak),
        Stream.of(type.getDeclaredClasses()).flatMap(PublicApiTest::leaks));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }
}
