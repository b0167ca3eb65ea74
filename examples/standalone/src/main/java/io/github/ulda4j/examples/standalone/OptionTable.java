package io.github.ulda4j.examples.standalone;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.settings.JwtSettings.Name;
import io.github.ulda4j.postgres.PostgresOptions;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** The names of the options and their variables, and what {@code --help} says about them. */
final class OptionTable {
  static final String HOST = "--host";
  static final String PORT = "--port";
  static final String DATA = "--data";
  static final String MEMORY = "--memory";
  static final String DATABASE = "--database";
  static final String MEMORY_BYTES = "--max-memory-bytes";
  static final String DEFAULT_HOST = "127.0.0.1";
  static final int DEFAULT_PORT = 3000;

  static final String DEFAULT_DATA = "ulda-data";
  static final String DATABASE_CONNECTIONS = "--database-connections";
  static final String DATABASE_TIMEOUT = "--database-timeout";
  static final String PATH = "--path";
  static final String ORIGINS = "--allowed-origins";
  static final String PROXIES = "--trusted-proxies";
  static final String SPOOL = "--spool-directory";

  static final String EXPIRE_AFTER = "--expire-after";
  static final String SHARING = "--sharing";
  static final String QUOTA = "--quota";
  static final String QUOTA_RECORDS = "--quota-records";

  /** It has no variable, because a forgotten one would make every backup partial. */
  static final String OWNER = "--owner";

  static final String JOURNAL = "--journal";
  static final String JOURNAL_MAX_LAG = "--journal-max-lag";

  // These two belong to one run of the command journal, so they have no variable either.
  static final String FOLLOW = "--follow";
  static final String REMOVE = "--remove";

  private OptionTable() {}

  static CommandLine commandLine() {
    CommandSpec spec = CommandSpec.create().name("java -jar ulda-standalone.jar");
    spec.usageMessage()
        .width(100)
        .longOptionsMaxWidth(42)
        .sortOptions(false)
        .customSynopsis(spec.name() + " [COMMAND] [OPTIONS]")
        .description(
            "With no command, serves the ulda:* protocol, and /health, /ready and /metrics.",
            "",
            "Commands, on the storage that --data or --database names:",
            "  usage         Print each owner, its records and its bytes, separated by tabs.",
            "  assign OWNER ID...",
            "                Give records to an owner; with the word unowned, all that have none.",
            "  disconnect NAME",
            "                Drop a user's or an owner's connections on every server. Needs --database.",
            "  erase OWNER   Delete an owner's records.",
            "  export FILE   Write one snapshot to a new file, or with - to standard output.",
            "  import FILE   Add the records of an export, all or none; - is standard input.",
            "  journal NAME  Print the commits that this consumer has not had, as lines of JSON.",
            "On SQLite, assign, erase and import need the server stopped.",
            "",
            "Options:")
        .footer(
            "",
            "Each option can also come from the environment: --max-connections is ULDA_MAX_CONNECTIONS.",
            "A SIZE is like 4096, 64Ki or 1.5G; a TIME is like 500ms, 1m30s or 7d. Most defaults follow the",
            "heap (java -Xmx...). docs/limits.md explains each limit and timeout.");
    spec.addOption(
        OptionSpec.builder("--help", "-h").usageHelp(true).description("Show this help.").build());
    spec.addOption(
        OptionSpec.builder("--version").versionHelp(true).description("Show the version.").build());
    spec.addPositional(
        PositionalParamSpec.builder().index("0..*").type(String[].class).hidden(true).build());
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
    add(spec, OWNER, "OWNER", "For usage and export: only this owner. It has no variable.");
    add(
        spec,
        EXPIRE_AFTER,
        "TIME",
        "Delete a record this long after its last write with this option. Default: never");
    addJournal(spec);
    addLogin(spec);
    add(spec, ORIGINS, "LIST", "Other origins whose pages may connect, separated by commas.");
    add(spec, PROXIES, "LIST", "Addresses or networks whose X-Forwarded-For is believed.");
    add(spec, SPOOL, "DIR", "For large transfers under way. Default: the temporary directory");
    add(spec, PATH, "PATH", "The Socket.IO path. Default: /socket.io/");
    add(spec, MEMORY_BYTES, "SIZE", "For --memory. Default: a sixth of the heap");
    PostgresOptions postgres = PostgresOptions.defaults();
    add(spec, DATABASE_CONNECTIONS, "N", "For --database. Default: " + postgres.connections());
    add(
        spec,
        DATABASE_TIMEOUT,
        "TIME",
        "For each call to --database. Default: " + postgres.timeout().toSeconds() + "s");
    addLimits(spec);
    return new CommandLine(spec)
        .setOptionsCaseInsensitive(true)
        .setExpandAtFiles(false)
        .setInterpolateVariables(false);
  }

  private static void addLimits(CommandSpec spec) {
    for (Limit limit : Limit.values()) {
      String note = limit == Limit.RECORD_BYTES ? "For ulda:transfer only. " : "";
      add(
          spec,
          option(limit),
          isBytes(limit) ? "SIZE" : "N",
          note + "Default: " + limit.defaultValue());
    }
    for (Timeout timeout : Timeout.values()) {
      add(spec, option(timeout), "TIME", "Default: " + timeout.defaultValue().toSeconds() + "s");
    }
  }

  private static void addJournal(CommandSpec spec) {
    add(spec, JOURNAL, "NAME", "Keep every commit for this consumer. Commas separate several.");
    add(
        spec,
        JOURNAL_MAX_LAG,
        "N",
        "Entries to keep for a consumer that lags. Default: " + JournalConsumer.DEFAULT_MAX_LAG);
    spec.addOption(OptionSpec.builder(FOLLOW).description("For journal: keep going.").build());
    spec.addOption(
        OptionSpec.builder(REMOVE).description("For journal: remove the consumer.").build());
  }

  private static void addLogin(CommandSpec spec) {
    add(spec, option(Name.JWT_SECRET), "SECRET", "Require an HS256 token. At least 32 bytes.");
    add(spec, option(Name.JWT_SECRET_FILE), "FILE", "Read that secret from a file.");
    add(spec, option(Name.JWT_PREVIOUS_SECRET), "SECRET", "Accept this one too, in a rotation.");
    add(spec, option(Name.JWT_PREVIOUS_SECRET_FILE), "FILE", "Read that secret from a file.");
    add(
        spec,
        option(Name.JWKS_URL),
        "URL",
        "Require a token signed by one of the keys there. Several issuers may have a URL each.");
    add(spec, option(Name.JWT_ISSUER), "LIST|any", "A token's iss. Required with --jwks-url.");
    add(spec, option(Name.JWT_AUDIENCE), "LIST|any", "A token's aud. Required with --jwks-url.");
    add(
        spec,
        option(Name.JWT_PLAIN_NAMES),
        "LIST|none",
        "The issuers whose users are named SUB, not ISSUER|SUB. Required with several issuers.");
    add(spec, SHARING, "none|read|write", "What others may do with a record. Default: none");
    add(spec, QUOTA, "SIZE", "Payload bytes for each owner. Default: no limit");
    add(
        spec,
        QUOTA_RECORDS,
        "N",
        "Records for each owner. Default: one for every 256 bytes of --quota, at least 1000");
  }

  private static void add(CommandSpec spec, String name, String label, String description) {
    spec.addOption(
        OptionSpec.builder(name)
            .type(String.class)
            .paramLabel(label)
            .description(description)
            .build());
  }

  static boolean isBytes(Limit limit) {
    return limit.name().endsWith("_BYTES");
  }

  static String option(Limit limit) {
    return "--max-" + words(limit);
  }

  static String option(Timeout timeout) {
    return "--" + words(timeout) + (timeout.name().startsWith("PING") ? "" : "-timeout");
  }

  static String option(Name ofLogin) {
    return "--" + words(ofLogin);
  }

  private static String words(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static String variable(String option) {
    return "ULDA_" + option.substring(2).toUpperCase(Locale.ROOT).replace('-', '_');
  }
}
