package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.OptionTable.DATA;
import static io.github.ulda4j.examples.standalone.OptionTable.DATABASE;
import static io.github.ulda4j.examples.standalone.OptionTable.DATABASE_CONNECTIONS;
import static io.github.ulda4j.examples.standalone.OptionTable.DATABASE_TIMEOUT;
import static io.github.ulda4j.examples.standalone.OptionTable.DEFAULT_DATA;
import static io.github.ulda4j.examples.standalone.OptionTable.DEFAULT_HOST;
import static io.github.ulda4j.examples.standalone.OptionTable.HOST;
import static io.github.ulda4j.examples.standalone.OptionTable.JWT_SECRET;
import static io.github.ulda4j.examples.standalone.OptionTable.MEMORY;
import static io.github.ulda4j.examples.standalone.OptionTable.ORIGINS;
import static io.github.ulda4j.examples.standalone.OptionTable.OWNER;
import static io.github.ulda4j.examples.standalone.OptionTable.PATH;
import static io.github.ulda4j.examples.standalone.OptionTable.PORT;
import static io.github.ulda4j.examples.standalone.OptionTable.PROXIES;
import static io.github.ulda4j.examples.standalone.OptionTable.SPOOL;
import static io.github.ulda4j.examples.standalone.OptionTable.isBytes;
import static io.github.ulda4j.examples.standalone.OptionTable.option;
import static io.github.ulda4j.examples.standalone.OptionTable.variable;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.postgres.PostgresOptions;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** The command line, with a {@code ULDA_*} environment variable behind each option. */
final class Options {
  private static final List<String> STORAGES = List.of(DATA, MEMORY, DATABASE);
  private static final Pattern DATABASE_VARIABLE =
      Pattern.compile(
          "(?i)ULDA_(DATABASE|DB|POSTGRES|PG|JDBC).*|((JDBC_)?DATABASE|POSTGRES(QL)?)_UR[LI]");
  private static final Pattern DIRECTORY_VARIABLE =
      Pattern.compile("(?i)(export\\s+)?ULDA[_.-](DATA|DIR|SQLITE|STORAGE).*");
  static final Pattern DATABASE_URL = Pattern.compile("(?i)jdbc:|postgres(ql)?://");

  private final CommandLine commandLine = OptionTable.commandLine();
  private final ParseResult arguments;
  private final Environment environment;
  private final @Nullable Command command;

  /** Throws {@link IllegalArgumentException}, here and in each method, with a line for the user. */
  Options(String[] args, Map<String, String> environment) {
    this.environment = new Environment(environment);
    try {
      arguments = commandLine.parseArgs(args);
    } catch (UnmatchedArgumentException unmatched) {
      // What follows a mistyped option may be a database URL with its password.
      String word = unmatched.getUnmatched().get(0).split("=", 2)[0];
      throw new IllegalArgumentException(
          (word.matches("-[\\w.-]+") ? "unknown option " + word : "a value lacks its option")
              + "; see --help");
    } catch (ParameterException wrong) {
      throw new IllegalArgumentException(
          String.valueOf(wrong.getMessage()).replaceFirst("(?s)( but found |: ').*", "")
              + "; see --help");
    }
    List<String> words = List.of(arguments.matchedPositionalValue(0, new String[0]));
    command =
        wantsHelp() || wantsVersion()
            ? null
            : Command.parse(words, arguments.matchedOptionValue(OWNER, null));
  }

  /** Returns what to do in place of serving. */
  Optional<Command> command() {
    return Optional.ofNullable(command);
  }

  boolean wantsHelp() {
    return arguments.isUsageHelpRequested();
  }

  boolean wantsVersion() {
    return arguments.isVersionHelpRequested();
  }

  String help() {
    return commandLine.getUsageMessage();
  }

  /** Converts the value of an option. An error names the option or variable that it came from. */
  <T> Optional<T> get(String option, Function<String, T> convert) {
    boolean given = arguments.hasMatchedOption(option);
    try {
      String text = Values.unquote(given ? raw(option) : Values.withoutComment(raw(option)));
      // Any other option would print its password, and --data would name a directory after it.
      if (!option.equals(DATABASE) && DATABASE_URL.matcher(text).find()) {
        throw new IllegalArgumentException(
            "a database URL belongs in " + (given ? DATABASE : variable(DATABASE)));
      }
      if (isUnexpanded(option, text)) {
        throw new IllegalArgumentException("it holds a variable or template that nothing expanded");
      }
      if (!text.isEmpty()) {
        return Optional.of(convert.apply(text));
      }
    } catch (IllegalArgumentException wrong) {
      throw new IllegalArgumentException(source(option) + ": " + wrong.getMessage());
    }
    if (given) {
      throw new IllegalArgumentException(option + " needs a value");
    }
    return Optional.empty();
  }

  /** A password or a secret may hold any characters, even those that begin a placeholder. */
  private static boolean isUnexpanded(String option, String text) {
    return option.equals(JWT_SECRET)
        ? Values.isPlaceholder(text)
        : Values.hasPlaceholder(text) && !DATABASE_URL.matcher(text).lookingAt();
  }

  boolean has(String option) {
    return get(option, text -> text).isPresent();
  }

  /** Returns the name under which the user gave an option: its own, or its variable's. */
  String source(String option) {
    return arguments.hasMatchedOption(option) ? option : variable(option);
  }

  /** Returns the first variable with such a name, even if it is empty. */
  Optional<String> findVariable(Pattern name) {
    return environment.names().stream().filter(name.asMatchPredicate()).findFirst();
  }

  /** Refuses to cut a comment off a value that could really go on like that. */
  void requireNoComment(String option, String what) {
    if (!arguments.hasMatchedOption(option) && Values.hasComment(raw(option))) {
      throw new IllegalArgumentException(
          "the # may begin a comment or belong to the "
              + what
              + "; put the "
              + what
              + " in quotes");
    }
  }

  private String raw(String option) {
    return arguments.hasMatchedOption(option)
        ? String.valueOf(arguments.matchedOption(option).<Object>getValue())
        : environment.get(variable(option));
  }

  /** Returns the {@code ULDA_*} variables that stand for no option, and so may be mistyped. */
  List<String> unknownVariables() {
    List<String> known =
        commandLine.getCommandSpec().options().stream()
            .map(OptionSpec::longestName)
            .filter(option -> !option.equals(OWNER))
            .map(OptionTable::variable)
            .toList();
    return environment.names().stream()
        .filter(name -> name.toUpperCase(Locale.ROOT).startsWith("ULDA_") && !known.contains(name))
        .toList();
  }

  String host() {
    return get(HOST, Options::withoutPort).orElse(DEFAULT_HOST);
  }

  private static String withoutPort(String host) {
    if (host.matches("(\\[.*]|[^:]*):\\d+")) {
      throw new IllegalArgumentException("the port belongs in " + PORT);
    }
    return host;
  }

  Path dataDirectory() {
    return get(DATA, this::recordsDirectory).orElse(Path.of(DEFAULT_DATA));
  }

  private Path recordsDirectory(String text) {
    Path directory = directory(DATA, text);
    String literal = raw(DATA).strip();
    if (!literal.equals(text) && new File(literal, Store.SQLITE_FILE).exists()) {
      throw new IllegalArgumentException(
          "there are records in "
              + new File(literal).getAbsolutePath()
              + ", whose name includes the quotes; move that directory to "
              + text);
    }
    return directory;
  }

  private Path directory(String option, String text) {
    requireNoComment(option, "directory");
    // A shell leaves the tilde alone in --data=~/ulda, and so does a file of variables.
    String home = Matcher.quoteReplacement(System.getProperty("user.home"));
    return Path.of(text.replaceFirst("^~(?=/|$)", home));
  }

  PostgresOptions postgres() {
    PostgresOptions defaults = PostgresOptions.defaults();
    PostgresOptions sized =
        get(DATABASE_CONNECTIONS, text -> defaults.withConnections(Amounts.connections(text)))
            .orElse(defaults);
    return get(DATABASE_TIMEOUT, text -> sized.withTimeout(Amounts.duration(text))).orElse(sized);
  }

  /**
   * Returns the storage option that applies. One on the command line hides those in the
   * environment.
   */
  String storageChoice() {
    List<String> given = STORAGES.stream().filter(arguments::hasMatchedOption).toList();
    List<String> chosen =
        (given.isEmpty() ? STORAGES : given)
            .stream()
                .filter(
                    option ->
                        get(option, text -> !option.equals(MEMORY) || Amounts.flag(text))
                            .orElse(false))
                .toList();
    if (chosen.size() > 1) {
      List<String> names =
          given.isEmpty() ? chosen.stream().map(OptionTable::variable).toList() : chosen;
      throw new IllegalArgumentException("choose one storage, not " + String.join(" and ", names));
    }
    if (chosen.isEmpty()) {
      requireNoSignOfOtherStorage();
    }
    return chosen.isEmpty() ? DATA : chosen.get(0);
  }

  /**
   * Whoever meant another place must not get the default directory, perhaps on a disposable disk.
   * DATABASE_URL is only a sign, since it may be another program's.
   */
  private void requireNoSignOfOtherStorage() {
    Optional<String> sign =
        Stream.concat(
                Stream.of(DATABASE_CONNECTIONS, DATABASE_TIMEOUT)
                    .filter(arguments::hasMatchedOption),
                findVariable(DATABASE_VARIABLE).stream())
            .findFirst();
    if (sign.isPresent()) {
      throw new IllegalArgumentException(
          sign.get()
              + " is set, but there is no URL in ULDA_DATABASE or --database; for SQLite, give --data");
    }
    Optional<String> directory = findVariable(DIRECTORY_VARIABLE);
    if (directory.isPresent()) {
      throw new IllegalArgumentException(
          directory.get() + " is set, but there is no directory in ULDA_DATA or --data");
    }
  }

  /** Applies every option but the address, the storage and the login. */
  void configure(UldaServerBuilder builder) {
    set(PATH, builder::path);
    set(ORIGINS, list -> builder.allowedOrigins(items(list)));
    set(PROXIES, list -> builder.trustedProxies(items(list)));
    set(SPOOL, text -> builder.spoolDirectory(directory(SPOOL, text)));
    for (Limit limit : Limit.values()) {
      set(
          option(limit),
          text -> builder.limit(limit, isBytes(limit) ? Amounts.size(text) : Amounts.count(text)));
    }
    for (Timeout timeout : Timeout.values()) {
      set(option(timeout), text -> builder.timeout(timeout, Amounts.duration(text)));
    }
  }

  /** A template may give a list in brackets, as JSON or as Go prints it. */
  private static String[] items(String list) {
    return list.replaceFirst("(?s)^\\[(.*)]$", "$1")
        .replaceAll("[,\"']", " ")
        .strip()
        .split("\\s+");
  }

  private void set(String option, Function<String, UldaServerBuilder> setter) {
    var unused = get(option, setter);
  }
}
