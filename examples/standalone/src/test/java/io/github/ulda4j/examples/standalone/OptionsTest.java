package io.github.ulda4j.examples.standalone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.postgres.PostgresOptions;
import io.github.ulda4j.storage.InMemoryStorage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A line is typed as in a shell, with variables first. A {@code +} stands for a quoted space. */
class OptionsTest {
  @ParameterizedTest
  @CsvSource({
    "--port 80, 80",
    "--PORT=80, 80",
    "--port +80+, 80",
    "ULDA_PORT=+80, 80",
    "ULDA_PORT=junk --port 80, 80",
    "ULDA_PORT=\"80\", 80",
    "ULDA_PORT=80+#+plain+HTTP, 80",
    "ULDA_PORT=tcp://10.0.0.1:80,",
    "ULDA_PORT=+,"
  })
  void anOptionComesFromTheCommandLineOrElseFromTheEnvironment(String line, Integer port) {
    assertThat(typed(line).get(OptionTable.PORT, Amounts::port).orElse(null)).isEqualTo(port);
  }

  @ParameterizedTest
  @CsvSource({
    "--port 1, --data",
    "--memory, --memory",
    "ULDA_MEMORY=Yes, --memory",
    "ULDA_MEMORY=0, --data",
    "ULDA_MEMORY=\"true\", --memory",
    "DATABASE_URL=postgres://h/d ULDA_DATA=d, --data",
    "ULDA_MEMORY=false ULDA_DATABASE=postgres://h/d, --database",
    "ULDA_DATA= ULDA_DATABASE=postgres://h/d, --database",
    "ULDA_DATABASE=postgres://h/d --data d, --data",
    "ULDA_DATABASE= ULDA_DATA=d, --data"
  })
  void storageIsDurableUnlessMemoryIsNamed(String line, String storage) {
    assertThat(typed(line).storageChoice()).isEqualTo(storage);
  }

  @ParameterizedTest
  @CsvSource({
    "4096, 4096",
    "64KiB, 65536",
    "64 kb, 65536",
    "3G, 3221225472",
    "512Mi, 536870912",
    "1.5Gi, 1610612736",
    "0.1Ki, 103",
    "1e+06, 1000000",
    "1.048576e+06, 1048576"
  })
  void sizesArePowersOfTwo(String text, long bytes) {
    assertThat(Amounts.size(text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @CsvSource({
    "500ms, PT0.5S",
    "20S, PT20S",
    "2h, PT2H",
    "1m30s, PT90S",
    "1h0m0s, PT1H",
    "1m 30s, PT90S",
    "2d, PT48H",
    "1.5s, PT1.5S",
    "PT20S, PT20S",
    "PT1M0.5S, PT60.5S",
    "P1D, PT24H",
    "P1DT1H, PT25H"
  })
  void timesHaveUnits(String text, Duration time) {
    assertThat(Amounts.duration(text)).isEqualTo(time);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          --prot 80                      | unknown option --prot; see --help
          --port                         | '--port'
          --port=+                       | --port needs a value
          --port 65536                   | --port: expected a port from 0 to 65535
          --host 127.0.0.1:3000          | --host: the port belongs in --port
          ULDA_DATABASE=                 | ULDA_DATABASE is set, but there is no URL
          ULDA_DATABASE_URL=postgres://h | ULDA_DATABASE_URL is set, but there is no URL
          ULDA_db=postgres://h           | ULDA_db is set, but there is no URL
          --database-timeout 5s          | --database-timeout is set, but there is no URL
          --port 1 --port 2              | only once
          ULDA_PORT=http                 | ULDA_PORT: expected a whole number
          ULDA_MEMORY=maybe              | ULDA_MEMORY: expected true or false
          --memory --data d              | choose one storage, not --data and --memory
          ULDA_DATA=d ULDA_MEMORY=1      | not ULDA_DATA and ULDA_MEMORY
          --max-connections 0            | --max-connections: Limit.CONNECTIONS must be from 1
          --max-connections 10k          | expected a whole number
          --max-witness-bytes 168        | from 1 to 167
          --max-read-bytes 1.5           | a size such as
          --max-read-bytes 1,5G          | a size such as
          --max-connections 10.000       | in digits alone
          --max-read-bytes 10.000        | a size such as
          --max-read-bytes 1,000,000     | a size such as
          --ping-interval 5min           | a time with its unit
          --ping-interval P1M            | a time with its unit
          --ping-interval 1m30           | a time with its unit
          ULDA_DATA=                     | ULDA_DATA is set, but there is no directory
          ULDA_DATA=''                   | ULDA_DATA is set, but there is no directory
          ULDA_DATA_DIR=/x               | ULDA_DATA_DIR is set, but there is no directory
          DATABASE_URL=postgres://h      | DATABASE_URL is set, but there is no URL
          ULDA_DB_PORT=5432              | ULDA_DB_PORT is set, but there is no URL
          ULDA_DATA='/x                  | ULDA_DATA: its quotes do not enclose
          ULDA_DATA=/x+#+records         | ULDA_DATA: the # may begin a comment
          ULDA_DATA=$HOME/x              | nothing expanded
          ULDA_DATABASE=$(DATABASE_URL)  | nothing expanded
          --max-read-bytes 99999999999G  | too large
          --ping-interval 25000          | a time with its unit
          --allowed-origins example.com  | must look like https://app.example.com
          --trusted-proxies ::1,nginx    | --trusted-proxies: a trusted proxy must look like
          ULDA_SPOOL_DIRECTORY=/x+#+big  | ULDA_SPOOL_DIRECTORY: the # may begin a comment
          --path /a?b                    | --path: path must look like
          --database-connections 0       | --database-connections: expected a number from 1
          --database-timeout 1ms         | --database-timeout: timeout must be from 500 ms
          --data postgres://h/d          | --data: a database URL belongs in --database
          ULDA_DATA=jdbc:postgresql:d    | ULDA_DATA: a database URL belongs in ULDA_DATABASE
          --jwt-secret short             | --jwt-secret: the secret must be at least 32 bytes
          --jwt-secret s --jwks-url u    | choose one login, not --jwt-secret and --jwks-url
          --jwt-secret https://h/keys    | public keys need a JWKS URL
          --jwt-secret=-----BEGIN+PUBLIC | public keys need a JWKS URL
          ULDA_JWT_SECRET=${SECRET}      | only refers to a secret
          ULDA_JWT_SECRET=@/run/secrets/s | ULDA_JWT_SECRET: this only refers to a secret
          --jwt-secret-file absent       | --jwt-secret-file: there is no such file
          --jwks-url http://127.0.0.1    | set --jwt-issuer to yours
          ULDA_JWT_SECRET=abc+#def       | put the value in quotes
          ULDA_JWT_SECRET=               | ULDA_JWT_SECRET is set, but there is no login
          ULDA_JWKS_URI=https://h        | ULDA_JWKS_URI is set, but there is no login
          --jwks-url file:///keys        | --jwks-url: the JWKS URL must begin with https://
          --jwt-issuer us                | --jwt-issuer is set, but there is no login
          --jwt-audience notes           | --jwt-audience is set, but there is no login
          --sharing none                 | --sharing is set, but there is no login
          ULDA_QUOTA=1G                  | ULDA_QUOTA is set, but there is no login
          --quota-records 5              | --quota-records is set, but there is no login
          --jwt-secret 0123456789abcdef0123456789abcdef --sharing all | --sharing: expected none, read or write
          --expire-after 30              | --expire-after: expected a time with its unit
          ULDA_EXPIRE_AFTER=0s           | ULDA_EXPIRE_AFTER: a lifetime must be from 1 ms
          exprot f                       | the command is not usage, assign, disconnect, erase,
          erase --data d                 | expected erase OWNER, and then options
          erase ann bob                  | expected erase OWNER, and then options
          erase j\uFFFDrg                | LC_ALL
          usage ann                      | expected usage, and then options
          import f --owner ann           | --owner is only for usage and export
          --owner ann                    | --owner is only for usage and export
          """)
  void aMistakeIsNamedWithItsCause(String line, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> apply(line))
        .withMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource({
    "postgres://u:hunter2@h/d",
    "--db postgres://u:hunter2@h/d",
    "--db=postgres://u:hunter2@h/d",
    "--database postgres://u@h/d hunter2",
    "--data postgres://u:hunter2@h/d",
    "--memory=postgres://u:hunter2@h/d",
    "--port --database=postgres://u:hunter2@h/d",
    "ULDA_PORT=jdbc:postgresql://h/d?password=hunter2",
    "ULDA_MEMORY=postgres://u:hunter2@h/d",
    "--jwt-secret hunter2",
    "--jwt-secrets=hunter2",
    "--jwt-secret two hunter2",
    "--jwt-secret hunter2 --jwt-secret hunter2",
    "--jwks-url https://h/^?key=hunter2",
    "--jwks-url hunter2",
    "export postgres://u:hunter2@h/d"
  })
  void aMisplacedPasswordIsNotRepeated(String line) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> apply(line))
        .withMessageNotContaining("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "--sharing READ, READ, 9223372036854775807, 9223372036854775807",
    "--quota 1M, NONE, 4096, 1048576",
    "--quota 1M --quota-records 5 ULDA_SHARING=write, WRITE, 5, 1048576",
    "ULDA_QUOTA_RECORDS=5, NONE, 5, 9223372036854775807"
  })
  void aLoginTurnsOwnershipOn(String line, Sharing sharing, long records, long bytes) {
    Ownership ownership = new Login(typed(line)).ownership();

    assertThat(ownership.sharing()).isEqualTo(sharing);
    assertThat(ownership.fixedQuota()).contains(new Quota(records, bytes));
  }

  @Test
  void anOwnerIsTakenExactlyAndOnlyFromTheCommandLine() {
    assertThat(typed("erase --data d -- -'Ann'").command()).contains(new Command.Erase("-'Ann'"));
    assertThat(typed("ULDA_OWNER=ann export f").command())
        .contains(new Command.Export(Path.of("f"), null));
  }

  @Test
  void originsMayBeListedLoosely() {
    assertThatNoException()
        .isThrownBy(() -> apply("--allowed-origins ,HTTPS://A.example/,+http://localhost:5173+*,"));
  }

  @Test
  void aTildeIsTheHomeDirectory() {
    assertThat(typed("--data=~/ulda/").dataDirectory())
        .isEqualTo(Path.of(System.getProperty("user.home"), "ulda"));
    assertThat(typed("--data=~ulda").dataDirectory()).isEqualTo(Path.of("~ulda"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"/x y\"", "'/x y'", "/x y\r", " \"/x y\"\r", "'/x y' # records"})
  void aValueIsReadAsAShellWouldReadIt(String value) {
    assertThat(new Options(new String[0], Map.of("\uFEFFULDA_DATA", value)).dataDirectory())
        .isEqualTo(Path.of("/x y"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ULDA_DATA", "TZ", "ULDA_UNKNOWN"})
  void linesThatRanTogetherAreRefusedWhicheverCameFirst(String first) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Options(new String[0], Map.of(first, "x\rULDA_JWT_SECRET=hunter2")))
        .withMessageContaining(first + ": it runs on into the next variable")
        .withMessageNotContaining("hunter2");
  }

  @Test
  void aPasswordKeepsItsOddCharacters() {
    assertThat(
            typed("ULDA_DATABASE=\"postgres://u:a#${b'@h/d\"")
                .get(OptionTable.DATABASE, url -> url))
        .contains("postgres://u:a#${b'@h/d");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ULDA", "ULDA_DB", "ULDA_DATABASE", "ULDA_DATA"})
  void whatKubernetesAndDockerInjectForAServiceChangesNothing(String service) {
    Options options =
        typed(
            ("@_SERVICE_HOST=10.0.0.1 @_SERVICE_PORT=80 @_SERVICE_PORT_HTTP=80"
                    + " @_PORT=tcp://10.0.0.1:80 @_PORT_80_TCP=tcp://10.0.0.1:80"
                    + " @_PORT_80_TCP_PROTO=tcp @_PORT_80_TCP_PORT=80 @_PORT_80_TCP_ADDR=10.0.0.1"
                    + " @_NAME=/web/ulda @_ENV_PGDATA=/data")
                .replace("@", service));

    assertThat(options.get(OptionTable.PORT, Amounts::port)).isEmpty();
    assertThat(options.storageChoice()).isEqualTo(OptionTable.DATA);
    assertThat(options.unknownVariables()).isEmpty();
  }

  @Test
  void originsMayBeATemplatesList() {
    assertThatNoException()
        .isThrownBy(() -> apply("ULDA_ALLOWED_ORIGINS=[\"https://a.example\",\"http://[::1]\"]"));
  }

  @Test
  void mistypedVariablesAreFound() {
    assertThat(typed("ULDA_DATABASE_URL=x ULDA_port=1 ULDA_PORT=1 HOME=/").unknownVariables())
        .containsExactly("ULDA_DATABASE_URL", "ULDA_port");
  }

  @Test
  void thePoolAndTheTimeoutOfTheDatabaseCanBeSet() {
    assertThat(typed("ULDA_DATABASE_CONNECTIONS=3 --database-timeout 2s").postgres())
        .isEqualTo(
            PostgresOptions.defaults().withConnections(3).withTimeout(Duration.ofSeconds(2)));
  }

  @Test
  void limitsReachTheServer() {
    UldaServerBuilder builder = apply("ULDA_MAX_CONNECTIONS=7 --max-staging-bytes 3MiB");
    try (UldaServer server = builder.storage(new InMemoryStorage()).build()) {
      assertThat(server.usage().get(Limit.CONNECTIONS).limit()).isEqualTo(7);
      assertThat(server.usage().get(Limit.STAGING_BYTES).limit()).isEqualTo(3 << 20);
    }
  }

  @Test
  void theSpoolIsMadeInTheNamedDirectory(@TempDir Path directory) throws Exception {
    Path spool = directory.resolve("spool");
    UldaServerBuilder builder = apply("--spool-directory " + spool);
    try (UldaServer server = builder.storage(new InMemoryStorage()).build()) {
      server.listen("127.0.0.1", 0);

      assertThat(spool).isEmptyDirectory();
    }
  }

  @Test
  void helpHasAnOptionForEachLimitAndTimeout() {
    String words = typed("-h").help().toUpperCase(Locale.ROOT).replace('-', '_');
    assertThat(Limit.values()).allMatch(limit -> words.contains("__MAX_" + limit + "="));
    assertThat(Timeout.values()).allMatch(timeout -> words.contains("__" + timeout));
  }

  @ParameterizedTest
  @FieldSource("io.github.ulda4j.examples.standalone.SettingsFuzzer#SEEDS")
  void everyParserAcceptsASettingOrRefusesItInItsOwnWords(String text) {
    assertThatNoException()
        .isThrownBy(() -> SettingsFuzzer.fuzzerTestOneInput(text.getBytes(UTF_8)));
  }

  private static UldaServerBuilder apply(String line) {
    Options options = typed(line);
    options.get(OptionTable.PORT, Amounts::port);
    options.host();
    options.postgres();
    options.storageChoice();
    options.dataDirectory();
    UldaServerBuilder builder = UldaServer.builder();
    options.configure(builder);
    new Login(options).configure(builder);
    return builder;
  }

  private static Options typed(String line) {
    Map<String, String> environment = new HashMap<>();
    List<String> arguments = new ArrayList<>();
    for (String word : line.split(" ")) {
      String[] variable = word.replace('+', ' ').split("=", 2);
      if (word.matches("[A-Z]\\w*=.*")) {
        environment.put(variable[0], variable[1]);
      } else {
        arguments.add(word.replace('+', ' '));
      }
    }
    return new Options(arguments.toArray(String[]::new), environment);
  }
}
