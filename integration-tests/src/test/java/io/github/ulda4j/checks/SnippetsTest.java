package io.github.ulda4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnippetsTest {
  @Test
  void everyJavaSnippetInTheDocsCompiles() throws IOException {
    List<Snippet> snippets = new ArrayList<>();
    Project.files("{*.md,docs/**.md,examples/*/README.md}")
        .forEach((page, markdown) -> snippets.addAll(Snippet.in(page, markdown)));

    assertThat(snippets).isNotEmpty();
    assertThat(Snippet.errors(snippets)).isEmpty();
  }

  @Test
  void aBrokenSnippetIsReportedWithItsPageAndLine() throws IOException {
    String page =
        """
        ```java
        UldaServer ulda = UldaServer.builder().openStorage(() -> PostgresStorage.open(dataSource)).build();
        context.insertHandler(ulda.handler());
        ```
        ```javascript
        const notJava = true;
        ```
        1. In a list:
           ```java
           import java.net.URI;

           UldaClient.builder(URI.create("")).noSuchMethod();
           ```
        ~~~Java
        @Test
        public void aMember() {
          int count = storage;
        }
        ~~~
        """;

    assertThat(Snippet.errors(Snippet.in("page.md", page)))
        .map(error -> error.split(": ")[0])
        .containsExactly("page.md:12", "page.md:17");
    assertThat(Snippet.errors(Snippet.in("page.md", "```java\nulda.close()\n```")))
        .containsExactly("page.md:2: ';' expected");
  }
}
