package io.github.ulda4j.checks;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * The Java in one fence of a Markdown page: either statements, or members of a class. It may begin
 * with imports, and can use those of {@link #IMPORTS} and the variables of {@link #SCOPE}.
 *
 * @param line the line of the page on which its fence opens
 */
record Snippet(String page, int line, String code) {
  private static final Pattern FENCE =
      Pattern.compile(
          "^[ \\t]*(`{3,}|~{3,})[ \\t]*(?i:java)\\b[^\\n]*$(.*?)^[ \\t]*\\1",
          Pattern.MULTILINE | Pattern.DOTALL);
  private static final Pattern IMPORT = Pattern.compile("^[ \\t]*import [^;]+;", Pattern.MULTILINE);
  private static final String IMPORTS =
      """
      import io.github.ulda4j.*;
      import io.github.ulda4j.Timeout;
      import io.github.ulda4j.examples.sqlite.*;
      import io.github.ulda4j.jetty.*;
      import io.github.ulda4j.postgres.*;
      import io.github.ulda4j.storage.*;
      import io.github.ulda4j.testkit.*;
      import java.nio.file.*;
      import java.time.*;
      import java.util.*;
      import java.util.concurrent.*;
      import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
      import org.eclipse.jetty.server.Server;
      import org.junit.jupiter.api.*;
      import org.junit.jupiter.api.extension.RegisterExtension;
      import static org.assertj.core.api.Assertions.*;
      """;
  private static final String SCOPE =
      """
      StorageAdapter storage;
      javax.sql.DataSource dataSource;
      Server server;
      ServletContextHandler context;
      UldaServerBuilder builder;
      UldaServer ulda;
      io.micrometer.core.instrument.MeterRegistry registry;
      """;

  static List<Snippet> in(String page, String markdown) {
    return FENCE
        .matcher(markdown)
        .results()
        .map(
            fence ->
                new Snippet(
                    page,
                    (int) markdown.substring(0, fence.start(2)).lines().count(),
                    fence.group(2)))
        .toList();
  }

  /** Compiles the snippets, and returns each error with the page and line where it is. */
  static List<String> errors(List<Snippet> snippets) throws IOException {
    List<Source> sources = new ArrayList<>();
    for (Snippet snippet : snippets) {
      Source statements = new Source(snippet, "Snippet" + sources.size(), false);
      Source members = new Source(snippet, "Snippet" + sources.size(), true);
      boolean asMembers =
          !check(List.of(statements), false).isEmpty() && check(List.of(members), false).isEmpty();
      sources.add(asMembers ? members : statements);
    }
    return check(sources, true);
  }

  private static List<String> check(List<Source> sources, boolean analyze) throws IOException {
    DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
    JavacTask task =
        (JavacTask)
            ToolProvider.getSystemJavaCompiler()
                .getTask(null, null, found, List.of("-proc:none"), null, sources);
    task.parse();
    if (analyze) {
      task.analyze();
    }
    return found.getDiagnostics().stream()
        .filter(problem -> problem.getKind() == Diagnostic.Kind.ERROR)
        .map(
            problem ->
                ((Source) problem.getSource()).place(problem.getLineNumber())
                    + ": "
                    + problem.getMessage(Locale.ROOT))
        .toList();
  }

  /** All that is added stays on the first line, which stands for the fence. */
  private static final class Source extends SimpleJavaFileObject {
    private final Snippet snippet;
    private final String text;

    Source(Snippet snippet, String name, boolean asMembers) {
      super(URI.create("string:///" + name + ".java"), Kind.SOURCE);
      this.snippet = snippet;
      String imports =
          IMPORT
              .matcher(snippet.code)
              .results()
              .map(found -> found.group())
              .collect(Collectors.joining());
      String head =
          IMPORTS
              + imports
              + "class "
              + name
              + "Scope {"
              + SCOPE
              + "} class "
              + name
              + " extends "
              + name
              + "Scope {";
      String body = IMPORT.matcher(snippet.code).replaceAll("");
      text =
          head.replace('\n', ' ')
              + (asMembers ? body : "void run() throws Exception {" + body + "}")
              + "}";
    }

    String place(long line) {
      return snippet.page + ":" + (snippet.line + line - 1);
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
      return text;
    }
  }
}
