package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.OptionTable.DATA;
import static io.github.ulda4j.examples.standalone.OptionTable.DATABASE;
import static io.github.ulda4j.examples.standalone.OptionTable.DATABASE_CONNECTIONS;
import static io.github.ulda4j.examples.standalone.OptionTable.DATABASE_TIMEOUT;
import static io.github.ulda4j.examples.standalone.OptionTable.DEFAULT_DATA;
import static io.github.ulda4j.examples.standalone.OptionTable.DEFAULT_HOST;
import static io.github.ulda4j.examples.standalone.OptionTable.EXPIRE_AFTER;
import static io.github.ulda4j.examples.standalone.OptionTable.FOLLOW;
import static io.github.ulda4j.examples.standalone.OptionTable.HOST;
import static io.github.ulda4j.examples.standalone.OptionTable.JOURNAL;
import static io.github.ulda4j.examples.standalone.OptionTable.JOURNAL_MAX_LAG;
import static io.github.ulda4j.examples.standalone.OptionTable.MEMORY;
import static io.github.ulda4j.examples.standalone.OptionTable.ORIGINS;
import static io.github.ulda4j.examples.standalone.OptionTable.OWNER;
import static io.github.ulda4j.examples.standalone.OptionTable.PATH;
import static io.github.ulda4j.examples.standalone.OptionTable.PORT;
import static io.github.ulda4j.examples.standalone.OptionTable.PROXIES;
import static io.github.ulda4j.examples.standalone.OptionTable.REMOVE;
import static io.github.ulda4j.examples.standalone.OptionTable.SPOOL;
import static io.github.ulda4j.examples.standalone.OptionTable.isBytes;
import static io.github.ulda4j.examples.standalone.OptionTable.option;
import static io.github.ulda4j.examples.standalone.OptionTable.variable;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.jetty.settings.Setting;
import io.github.ulda4j.jetty.settings.Variables;
import io.github.ulda4j.postgres.PostgresOptions;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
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
  private final Variables variables;
  private final @Nullable Command command;

  /** Throws {@link IllegalArgumentException}, here and in each method, with a line for the user. */
  Options(String[] args, Map<String, String> environment) {
    variables = new Variables(environment);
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
            : Command.parse(
                words, arguments.matchedOptionValue(OWNER, null), arguments::hasMatchedOption);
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
    return setting(option).read(convert);
  }

  /** Returns an option from the command line, or else from its variable. It may be unset. */
  Setting setting(String option) {
    boolean given = arguments.hasMatchedOption(option);
    Setting setting =
        given
            ? new Setting(
                option, String.valueOf(arguments.matchedOption(option).<Object>getValue()), false)
            : variables.get(variable(option));
    // Any other option would print its password, and --data would name a directory after it.
    if (!option.equals(DATABASE) && DATABASE_URL.matcher(setting.text()).find()) {
      throw new IllegalArgumentException(
          setting + ": a database URL belongs in " + (given ? DATABASE : variable(DATABASE)));
    }
    if (given && !setting.isSet()) {
      throw new IllegalArgumentException(option + " needs a value");
    }
    // A message that asks for a missing setting names its option.
    return setting.isSet() ? setting : new Setting(option, "", false);
  }

  Variables variables() {
    return variables;
  }

  /** Returns the first variable with such a name, even if it is empty. */
  private Optional<String> findVariable(Pattern name) {
    return variables.names().stream().filter(name.asMatchPredicate()).findFirst();
  }

  /** Returns the {@code ULDA_*} variables that stand for no option, and so may be mistyped. */
  List<String> unknownVariables() {
    List<String> known =
        commandLine.getCommandSpec().options().stream()
            .map(OptionSpec::longestName)
            .filter(option -> !List.of(OWNER, FOLLOW, REMOVE).contains(option))
            .map(OptionTable::variable)
            .toList();
    return variables.names().stream()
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
    Setting data = setting(DATA);
    return data.readPath(directory -> requireNoRecordsUnderQuotes(data.text().strip(), directory))
        .orElse(Path.of(DEFAULT_DATA));
  }

  /** Release 0.1.0 kept the quotes in a directory's name. Its records must not seem to be lost. */
  private static Path requireNoRecordsUnderQuotes(String literal, Path directory) {
    if (!new File(literal).equals(directory.toFile())
        && new File(literal, Store.SQLITE_FILE).exists()) {
      throw new IllegalArgumentException(
          "there are records in "
              + new File(literal).getAbsolutePath()
              + ", whose name includes the quotes; move that directory to "
              + directory);
    }
    return directory;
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
   * A user who meant to store elsewhere must not get the default directory, which may be on a disk
   * that is thrown away. DATABASE_URL stops the start but is not used, since it may belong to
   * another program.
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
    setList(ORIGINS, builder::allowedOrigins);
    setList(PROXIES, builder::trustedProxies);
    var unused = setting(SPOOL).readPath(builder::spoolDirectory);
    set(
        EXPIRE_AFTER,
        text -> builder.lifetimes(LifetimePolicy.afterEachWrite(Amounts.duration(text))));
    keepJournal(builder);
    for (Limit limit : Limit.values()) {
      set(
          option(limit),
          text -> builder.limit(limit, isBytes(limit) ? Amounts.size(text) : Amounts.count(text)));
    }
    for (Timeout timeout : Timeout.values()) {
      set(option(timeout), text -> builder.timeout(timeout, Amounts.duration(text)));
    }
  }

  private void keepJournal(UldaServerBuilder builder) {
    long maxLag = get(JOURNAL_MAX_LAG, Options::maxLag).orElse(JournalConsumer.DEFAULT_MAX_LAG);
    var unused =
        setting(JOURNAL)
            .readList(
                names -> {
                  Set.copyOf(names).forEach(name -> builder.keepJournalFor(name, maxLag));
                  return builder;
                });
  }

  private static long maxLag(String text) {
    long entries = Amounts.count(text);
    Journal.requireValidMaxLag(entries);
    return entries;
  }

  /** Neither an origin nor an address holds a space, so spaces may separate them too. */
  private void setList(String option, Function<String[], UldaServerBuilder> setter) {
    var unused =
        setting(option).readList(items -> setter.apply(String.join(" ", items).split("\\s+")));
  }

  private void set(String option, Function<String, UldaServerBuilder> setter) {
    var unused = get(option, setter);
  }
}
