package io.github.ulda4j.examples.standalone;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.postgres.PostgresOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** The command line, with a {@code ULDA_*} environment variable behind each option. */
final class Options {
  static final String HOST = "--host";
  static final String PORT = "--port";
  static final String DATA = "--data";
  static final String MEMORY = "--memory";
  static final String DATABASE = "--database";
  static final String MEMORY_BYTES = "--max-memory-bytes";
  static final String DEFAULT_HOST = "127.0.0.1";
  static final int DEFAULT_PORT = 3000;

  private static final String DEFAULT_DATA = "ulda-data";
  private static final String DATABASE_CONNECTIONS = "--database-connections";
  private static final String DATABASE_TIMEOUT = "--database-timeout";
  private static final String PATH = "--path";
  private static final String ORIGINS = "--allowed-origins";
  private static final List<String> STORAGES = List.of(DATA, MEMORY, DATABASE);
  private static final Pattern DATABASE_URL = Pattern.compile("(?i)jdbc:|postgres(ql)?://");

  private final CommandLine commandLine = commandLine();
  private final ParseResult arguments;
  private final Map<String, String> environment;

  /** Throws {@link IllegalArgumentException}, here and in each method, with a line for the user. */
  Options(String[] args, Map<String, String> environment) {
    this.environment = environment;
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
  }

  boolean wantsHelp() {
    return arguments.isUsageHelpRequested();
  }

  String help() {
    return commandLine.getUsageMessage();
  }

  /** Converts the value of an option. An error names the option or variable that it came from. */
  <T> Optional<T> get(String option, Function<String, T> convert) {
    boolean given = arguments.hasMatchedOption(option);
    String text =
        (given
                ? String.valueOf(arguments.matchedOption(option).<Object>getValue())
                : environment.getOrDefault(variable(option), ""))
            .strip();
    if (text.isEmpty() && given) {
      throw new IllegalArgumentException(option + " needs a value");
    }
    String source = given ? option : variable(option);
    // Any other option would print its password, and --data would name a directory after it.
    if (!option.equals(DATABASE) && DATABASE_URL.matcher(text).find()) {
      throw new IllegalArgumentException(
          source + ": a database URL belongs in " + (given ? DATABASE : variable(DATABASE)));
    }
    try {
      return text.isEmpty() ? Optional.empty() : Optional.of(convert.apply(text));
    } catch (IllegalArgumentException wrong) {
      throw new IllegalArgumentException(source + ": " + wrong.getMessage());
    }
  }

  /** Returns the {@code ULDA_*} variables that stand for no option, and so may be mistyped. */
  List<String> unknownVariables() {
    List<String> known =
        commandLine.getCommandSpec().options().stream()
            .map(option -> variable(option.longestName()))
            .toList();
    return environment.keySet().stream()
        .filter(name -> name.toUpperCase(Locale.ROOT).startsWith("ULDA_") && !known.contains(name))
        .sorted()
        .toList();
  }

  /** A shell leaves the tilde alone in {@code --data=~/ulda}, and so does a file of variables. */
  Path dataDirectory() {
    String home = Matcher.quoteReplacement(System.getProperty("user.home"));
    return get(DATA, text -> Path.of(text.replaceFirst("^~(?=/|$)", home)))
        .orElse(Path.of(DEFAULT_DATA));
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
          given.isEmpty() ? chosen.stream().map(Options::variable).toList() : chosen;
      throw new IllegalArgumentException("choose one storage, not " + String.join(" and ", names));
    }
    return chosen.isEmpty() ? DATA : chosen.get(0);
  }

  /** Applies every option but the address and the storage. */
  void configure(UldaServerBuilder builder) {
    set(PATH, builder::path);
    set(ORIGINS, list -> builder.allowedOrigins(list.replace(',', ' ').strip().split("\\s+")));
    for (Limit limit : Limit.values()) {
      set(
          option(limit),
          text -> builder.limit(limit, isBytes(limit) ? Amounts.size(text) : Amounts.count(text)));
    }
    for (Timeout timeout : Timeout.values()) {
      set(option(timeout), text -> builder.timeout(timeout, Amounts.duration(text)));
    }
  }

  private void set(String option, Function<String, UldaServerBuilder> setter) {
    var unused = get(option, setter);
  }

  private static CommandLine commandLine() {
    CommandSpec spec = CommandSpec.create().name("java -jar ulda-standalone.jar");
    spec.usageMessage()
        .width(100)
        .longOptionsMaxWidth(42)
        .sortOptions(false)
        .abbreviateSynopsis(true)
        .description("Serves the ulda:* protocol, and /health, /ready and /metrics.", "")
        .footer(
            "",
            "Each option can also come from the environment: --max-connections is ULDA_MAX_CONNECTIONS.",
            "A SIZE is like 4096, 64KiB or 1G; a TIME is like 500ms, 20s or 5m. Most defaults follow the",
            "heap (java -Xmx...). docs/limits.md explains each limit and timeout.");
    spec.addOption(
        OptionSpec.builder("--help", "-h").usageHelp(true).description("Show this help.").build());
    add(spec, HOST, "ADDRESS", "Where to listen. Default: " + DEFAULT_HOST);
    add(spec, PORT, "PORT", "0 picks a free one. Default: " + DEFAULT_PORT);
    add(spec, DATA, "DIR", "Store in SQLite. Default: ./" + DEFAULT_DATA);
    add(
        spec,
        DATABASE,
        "URL",
        "Store in PostgreSQL: a JDBC URL, or postgres://user:password@host/db");
    spec.addOption(
        OptionSpec.builder(MEMORY)
            .description("Store in memory; records are lost on exit.")
            .build());
    add(spec, ORIGINS, "LIST", "Other origins whose pages may connect, separated by commas.");
    add(spec, PATH, "PATH", "The Socket.IO path. Default: /socket.io/");
    add(spec, MEMORY_BYTES, "SIZE", "For --memory. Default: a sixth of the heap");
    PostgresOptions postgres = PostgresOptions.defaults();
    add(spec, DATABASE_CONNECTIONS, "N", "For --database. Default: " + postgres.connections());
    add(
        spec,
        DATABASE_TIMEOUT,
        "TIME",
        "For each call to --database. Default: " + postgres.timeout().toSeconds() + "s");
    for (Limit limit : Limit.values()) {
      add(spec, option(limit), isBytes(limit) ? "SIZE" : "N", "Default: " + limit.defaultValue());
    }
    for (Timeout timeout : Timeout.values()) {
      add(spec, option(timeout), "TIME", "Default: " + timeout.defaultValue().toSeconds() + "s");
    }
    return new CommandLine(spec)
        .setOptionsCaseInsensitive(true)
        .setExpandAtFiles(false)
        .setInterpolateVariables(false);
  }

  private static void add(CommandSpec spec, String name, String label, String description) {
    spec.addOption(
        OptionSpec.builder(name)
            .type(String.class)
            .paramLabel(label)
            .description(description)
            .build());
  }

  private static boolean isBytes(Limit limit) {
    return limit.name().endsWith("_BYTES");
  }

  private static String option(Limit limit) {
    return "--max-" + words(limit);
  }

  private static String option(Timeout timeout) {
    return "--" + words(timeout) + (timeout.name().startsWith("PING") ? "" : "-timeout");
  }

  private static String words(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static String variable(String option) {
    return "ULDA_" + option.substring(2).toUpperCase(Locale.ROOT).replace('-', '_');
  }
}
