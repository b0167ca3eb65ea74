package io.github.ulda4j.examples.standalone;

import io.github.ulda4j.Ownership;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.jetty.settings.Setting;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the jar can do in place of serving. Where an owner is null, all owners are meant. */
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

  /** An assignment that lists no ID takes all the records that have no owner. */
  record Assign(String owner, List<Long> ids) implements Command {
    @Override
    public String task() {
      return "assign the records";
    }
  }

  record Disconnect(String name) implements Command {
    @Override
    public String task() {
      return "disconnect";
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

  record PrintJournal(String consumer, boolean follows) implements Command {
    @Override
    public String task() {
      return "print the journal";
    }
  }

  record RemoveConsumer(String consumer) implements Command {
    @Override
    public String task() {
      return "remove the consumer from the journal";
    }
  }

  /**
   * Reads the words that belong to no option, and returns null if there are none. No message
   * repeats a word, since it may be a misplaced secret.
   *
   * @param owner the value of {@code --owner}
   * @param isGiven tells whether an option is on the command line
   */
  static @Nullable Command parse(
      List<String> words, @Nullable String owner, Predicate<String> isGiven) {
    String name = words.isEmpty() ? null : words.get(0);
    if (owner != null && !"usage".equals(name) && !"export".equals(name)) {
      throw new IllegalArgumentException("--owner is only for usage and export");
    }
    for (String flag : List.of(OptionTable.FOLLOW, OptionTable.REMOVE)) {
      if (isGiven.test(flag) && !"journal".equals(name)) {
        throw new IllegalArgumentException(flag + " is only for the command journal");
      }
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
      case "assign" -> assignment(words);
      case "disconnect" -> new Disconnect(argument(words, "disconnect NAME"));
      case "export" -> new Export(Path.of(argument(words, "export FILE")), only);
      case "import" -> new Import(Path.of(argument(words, "import FILE")));
      case "journal" -> journal(Journal.requireValidName(argument(words, "journal NAME")), isGiven);
      default ->
          throw new IllegalArgumentException(
              "a value lacks its option, or the command is not usage, assign, disconnect, erase,"
                  + " export, import or journal; see --help");
    };
  }

  private static Command journal(String consumer, Predicate<String> isGiven) {
    boolean follows = isGiven.test(OptionTable.FOLLOW);
    if (!isGiven.test(OptionTable.REMOVE)) {
      return new PrintJournal(consumer, follows);
    } else if (follows) {
      throw new IllegalArgumentException("choose --follow or --remove, not both");
    }
    return new RemoveConsumer(consumer);
  }

  private static Assign assignment(List<String> words) {
    List<String> records = words.subList(Math.min(2, words.size()), words.size());
    boolean unowned = records.size() == 1 && records.get(0).equalsIgnoreCase("unowned");
    if (!unowned && (records.isEmpty() || !records.stream().allMatch(Command::isId))) {
      throw new IllegalArgumentException(
          "expected assign OWNER ID... or assign OWNER unowned, and then options; see --help");
    }
    return new Assign(
        validOwner(plain(words.get(1))),
        unowned ? List.of() : records.stream().map(Long::valueOf).toList());
  }

  private static boolean isId(String word) {
    return word.matches("[1-9]\\d*") && new BigInteger(word).bitLength() < Long.SIZE;
  }

  private static String argument(List<String> words, String form) {
    requireForm(words, form);
    return plain(words.get(1));
  }

  private static String plain(String argument) {
    Setting.requireDecoded(argument);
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
