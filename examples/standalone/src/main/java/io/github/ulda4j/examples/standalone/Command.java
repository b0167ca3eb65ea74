package io.github.ulda4j.examples.standalone;

import io.github.ulda4j.Ownership;
import io.github.ulda4j.jetty.settings.Setting;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the jar can do in place of serving. A null owner is everyone. */
sealed interface Command {
  /** The name that stands for standard input or output. */
  Path STANDARD_STREAM = Path.of("-");

  /** Returns the words that follow "cannot" when its input or output fails. */
  String task();

  record Usage(@Nullable String owner) implements Command {
    @Override
    public String task() {
      return "print the usage";
    }
  }

  record Erase(String owner) implements Command {
    @Override
    public String task() {
      return "erase the records";
    }
  }

  record Export(Path file, @Nullable String owner) implements Command {
    @Override
    public String task() {
      return "export to " + file;
    }
  }

  record Import(Path file) implements Command {
    @Override
    public String task() {
      return "import " + file;
    }
  }

  /**
   * Reads the words that belong to no option, and returns null if there are none. No message
   * repeats a word, since it may be a misplaced secret.
   *
   * @param owner the value of {@code --owner}
   */
  static @Nullable Command parse(List<String> words, @Nullable String owner) {
    String name = words.isEmpty() ? null : words.get(0);
    if (owner != null && !"usage".equals(name) && !"export".equals(name)) {
      throw new IllegalArgumentException("--owner is only for usage and export");
    }
    if (name == null) {
      return null;
    }
    String only = owner == null ? null : validOwner(owner);
    return switch (name) {
      case "usage" -> {
        requireForm(words, "usage");
        yield new Usage(only);
      }
      case "erase" -> new Erase(validOwner(argument(words, "erase OWNER")));
      case "export" -> new Export(Path.of(argument(words, "export FILE")), only);
      case "import" -> new Import(Path.of(argument(words, "import FILE")));
      default ->
          throw new IllegalArgumentException(
              "a value lacks its option, or the command is not usage, erase, export or import;"
                  + " see --help");
    };
  }

  private static String argument(List<String> words, String form) {
    requireForm(words, form);
    String argument = words.get(1);
    if (Options.DATABASE_URL.matcher(argument).lookingAt()) {
      throw new IllegalArgumentException("a database URL belongs in " + OptionTable.DATABASE);
    }
    return argument;
  }

  private static void requireForm(List<String> words, String form) {
    if (words.size() != form.split(" ").length || words.contains("")) {
      throw new IllegalArgumentException("expected " + form + ", and then options; see --help");
    }
  }

  private static String validOwner(String owner) {
    Setting.requireDecoded(owner);
    return Ownership.requireValidOwner(owner);
  }
}
