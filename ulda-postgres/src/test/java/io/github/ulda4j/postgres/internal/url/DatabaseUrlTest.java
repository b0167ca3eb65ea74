package io.github.ulda4j.postgres.internal.url;

import static io.github.ulda4j.postgres.Fixtures.failure;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgres://u:p@db:5433/ulda                    | db:5433/ulda     | u    | p
          '  PostgreSQL://u:p@db/ulda/ '                 | db/ulda          | u    | p
          JDBC:postgresql://db/ulda?user=u&password=p    | db/ulda          | u    | p
          jdbc:postgresql://u:p@db/ulda                  | db/ulda          | u    | p
          jdbc:postgresql:ulda                           | localhost/ulda   |      |
          postgres://u@db                                | db/              | u    |
          postgres://u@db/                               | db/              | u    |
          postgres://u%40x:p%2F%3F%25%C3%A9@db/my%20data | db/my+data       | u@x  | p/?%é
          postgres://u:a+b@c:d#e@db/ulda                 | db/ulda          | u    | a+b@c:d#e
          postgres://db/ulda?user=u@x&password=a+b=      | db/ulda          | u@x  | a+b=
          jdbc:postgresql://db/ulda?password=a+b         | db/ulda          |      | a b
          postgres://[::1]:5433,db/ulda                  | [::1]:5433,db/ulda |    |
          postgres://u:a?b@db/ulda?sslmode=require       | db/ulda          | u    | a?b
          postgres://db/ulda?%75ser=u                    | db/ulda          | u    |
          postgres:///ulda?host=a,b&port=5433            | a:5433,b:5433/ulda |    |
          postgres:///ulda?host=a,b&port=5433,5434       | a:5433,b:5434/ulda |    |
          postgres:///ulda?host=a,b&port=,5434           | a,b:5434/ulda    |      |
          postgres://a,b/ulda?port=5433                  | a:5433,b:5433/ulda |    |
          postgres://a:1/ulda?port=2                     | a:2/ulda         |      |
          postgres://a:1/ulda?host=b                     | b:1/ulda         |      |
          postgres://a:/ulda                             | a/ulda           |      |
          postgres:///ulda?host=::1&port=5433            | [::1]:5433/ulda  |      |
          postgres:///ulda?hostaddr=127.0.0.2,127.0.0.3  | 127.0.0.2,127.0.0.3/ulda | |
          postgres:///?host=db&port=5433&dbname=ulda     | db:5433/ulda     |      |
          """)
  void urlsWorkAsPeopleTypeThem(String typed, String address, String user, String password) {
    DatabaseUrl url = parse(typed);

    assertThat(url.jdbc()).isEqualTo("jdbc:postgresql://" + address);
    assertThat(url.properties().get("user")).isEqualTo(user);
    assertThat(url.properties().get("password")).isEqualTo(password);
  }

  @Test
  void parametersReachTheDriverUnderTheNamesItKnows() {
    DatabaseUrl url = parse("postgres://db/x?SSLMode=require&connect_timeout=3&currentschema=a");

    assertThat(url.properties()).isEqualTo(Map.of("sslmode", "require", "connectTimeout", "3"));
    assertThat(url.searchPath()).isEqualTo("a");
    assertThat(parse("postgres://db/x?schema=b").searchPath()).isEqualTo("b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "host=db password=hush",
        "mysql://u:hush@db/ulda",
        "postgres:/u:hush@db/ulda",
        "postgres://u:hush/ulda",
        "postgres://u:hush%zz@db/ulda",
        "postgres://u:12/hush@db/ulda",
        "postgres://u:12?hush=1&a=b@db/ulda",
        "postgres://db/ulda?password=a&hush",
        "postgres://db/ulda?sslmode=hush",
        "postgres://u:hush@db:70000/ulda",
        "postgres://u:hush@d b/ulda",
        "postgres://u:hush@db/ulda/more",
        "jdbc:postgresql://db/ulda&password=hush",
        "jdbc:postgresql://db/ulda;password=hush",
        "jdbc:postgresql://db/ulda?password=hush%"
      })
  void aBadUrlIsRefusedWithoutBeingQuoted(String typed) {
    assertThat(failure(() -> parse(typed)))
        .hasMessageStartingWith("the database URL is invalid: ")
        .hasMessageNotContaining("hush");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # Neon
          postgresql://h/d?sslmode=require&channel_binding=require | channelBinding=require, sslmode=require
          postgresql://h/d?options=endpoint%3Dep-1                 | options=endpoint=ep-1
          # Supabase, also through Vercel
          postgres://h:6543/d?sslmode=require&supa=base-pooler.x   | sslmode=require
          postgres://h:6543/d?pgbouncer=true&connection_limit=1    | ''
          # Heroku
          jdbc:postgresql://h/d?ssl=true&sslfactory=a.Factory      | sslfactory=a.Factory, sslmode=verify-full
          # Azure
          postgres://h/d?ssl=true&sslmode=require                  | sslmode=require
          jdbc:postgresql://h/d?authenticationPluginClassName=a.B&azure.clientId=1 | authenticationPluginClassName=a.B, azure.clientId=1
          # Cloud SQL
          jdbc:postgresql:///d?cloudSqlInstance=p:r:i&socketFactory=a.B | cloudSqlInstance=p:r:i, socketFactory=a.B
          # Aiven
          jdbc:postgresql://h/d?ssl=require                        | sslmode=require
          # Prisma
          postgresql://h/d?schema=s&pool_timeout=9&socket_timeout=5 | socketTimeout=5
          postgresql://h/d?sslmode=require&sslaccept=accept_invalid_certs | sslmode=require
          # The driver
          jdbc:postgresql://h/d?queryTimeout=1&targetServerType=any | queryTimeout=1, targetServerType=any
          jdbc:postgresql://h/d?ssl                                | sslmode=verify-full
          # libpq
          postgres://h/d?ssl=true                                  | sslmode=require
          postgres://h/d?requiressl=1                              | sslmode=require
          postgres://h/d?fallback_application_name=b               | ApplicationName=b
          postgres://h/d?application_name=a&fallback_application_name=b | ApplicationName=a
          postgres://h/d?keepalives=0&connect_timeout=-1           | connectTimeout=0, tcpKeepAlive=false
          postgres://h/d?load_balance_hosts=random                 | loadBalanceHosts=true
          postgres://h/d?krbsrvname=k&gssencmode=disable           | gssEncMode=disable, kerberosServerName=k
          postgres://h/d?require_auth=scram-sha-256                | requireAuth=scram-sha-256
          postgres://h/d?target_session_attrs=read-write&sslsni=1  | ''
          """)
  void whatProvidersAndManualsPrintReachesTheDriver(String typed, String properties) {
    assertThat(new TreeMap<>(parse(typed).properties())).hasToString("{" + properties + "}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sslmod=verify-full                   | sslmod is unknown
          password=p&ssl-mode=require          | #2 is unknown
          socketFactory=a.B&sslrotcert=x       | sslrotcert is unknown
          useSSL=true                          | useSSL is unknown
          password=p&useSSL=true               | #2 is unknown
          sslmode=verify_full                  | sslmode must be one of
          sslmode=                             | sslmode must be one of
          ssl=yes                              | ssl must be one of
          channel_binding=required             | channel_binding must be one of
          sslnegotiation=direct                | sslnegotiation may be direct only
          sslmode=require&sslrootcert=system   | sslmode must be verify-full
          sslmode=require&sslrootcert=/absent  | sslrootcert names a file that cannot be read
          sslrootcert=pom.xml                  | sslrootcert names a file that holds no certificate
          sslcertmode=require                  | sslcertmode must be one of allow, disable
          sslcrl=x                             | sslcrl is not supported
          sslsni=0                             | sslsni is not supported except as 1
          service=x                            | service is in no service file
          passfile=x                           | passfile is not supported
          oauth_issuer=x                       | oauth_issuer is not supported
          replication=database                 | replication is not supported
          target_session_attrs=standby         | target_session_attrs must be one of
          connect_timeout=5s                   | connect_timeout must be a whole number
          host=a,b,c&port=1,2                  | port must be one for all hosts or one for each
          host=/run,b                          | host cannot list a socket directory
          host=a,b&hostaddr=127.0.0.1          | hostaddr is supported alone
          hostaddr=127.0.0.1&socketFactory=a.B | hostaddr cannot be combined with socketFactory
          """)
  void whatIsMistypedOrCannotBeHonouredIsRefusedByName(String query, String message) {
    for (String scheme : new String[] {"postgres", "jdbc:postgresql"}) {
      assertThat(failure(() -> parse(scheme + "://db/ulda?" + query)))
          .hasMessageContaining(message);
    }
  }

  @Test
  void everyParameterOfLibpq18IsKnown() {
    String names =
        """
        service user password passfile channel_binding connect_timeout dbname host hostaddr port
        client_encoding options application_name fallback_application_name keepalives
        keepalives_idle keepalives_interval keepalives_count tcp_user_timeout sslmode
        sslnegotiation sslcompression sslcert sslkey sslcertmode sslpassword sslrootcert sslcrl
        sslcrldir sslsni requirepeer require_auth min_protocol_version max_protocol_version
        ssl_min_protocol_version ssl_max_protocol_version gssencmode krbsrvname gsslib
        gssdelegation replication target_session_attrs load_balance_hosts scram_client_key
        scram_server_key oauth_issuer oauth_client_id oauth_client_secret oauth_scope
        sslkeylogfile""";

    assertThat(names.split("\\s+")).allMatch(name -> ParameterNames.canonical(name) != null);
  }

  @Test
  void libpqsVariablesFillTheGapsOfAPostgresUrlOnly() {
    LibpqDefaults defaults =
        new LibpqDefaults(
            Map.of("PGSSLMODE", "require", "PGPORT", "5433", "PGUSER", "other", "PGPASSWORD", "p"),
            null,
            null);

    DatabaseUrl url = DatabaseUrl.parse("postgres://u@db/ulda", defaults);

    assertThat(url.hosts()).isEqualTo("db:5433");
    assertThat(url.properties())
        .isEqualTo(Map.of("sslmode", "require", "user", "u", "password", "p"));
    assertThat(DatabaseUrl.parse("jdbc:postgresql://db/ulda", defaults).properties()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "u%00@db/ulda",
        "u:p%00@db/ulda",
        "db/ul%00da",
        "/ulda?host=/a%00",
        "db?options=\0"
      })
  void aNulIsRefusedInEveryPart(String rest) {
    assertThat(failure(() -> DatabaseUrl.parse("postgres://" + rest, LibpqDefaults.NONE)))
        .hasMessageContaining("a NUL character");
  }

  @Test
  void aServiceOverridesTheVariablesAndTheUrlOverridesTheService(@TempDir Path directory)
      throws IOException {
    Path file = directory.resolve("pg_service.conf");
    Files.writeString(file, "[vault]\nhost=db\nport=5433\ndbname=ulda\nuser=u\nsslmode=require\n");
    LibpqDefaults defaults =
        new LibpqDefaults(Map.of("PGSERVICE", "vault", "PGHOST", "other"), null, null);
    System.setProperty("org.postgresql.pgservicefile", file.toString());
    try {
      DatabaseUrl url = DatabaseUrl.parse("postgres://ann@", defaults);

      assertThat(url.jdbc()).isEqualTo("jdbc:postgresql://db:5433/ulda");
      assertThat(url.properties()).isEqualTo(Map.of("user", "ann", "sslmode", "require"));
    } finally {
      System.clearProperty("org.postgresql.pgservicefile");
    }
  }

  @Test
  void aVariableThatCannotBeHonouredIsNamed() {
    LibpqDefaults defaults = new LibpqDefaults(Map.of("PGSSLCRL", "x"), null, null);

    assertThat(failure(() -> DatabaseUrl.parse("postgres://db/ulda", defaults)))
        .hasMessageContaining("sslcrl (from PGSSLCRL) is not supported");
  }

  @Test
  void noHostMeansTheLocalSocketIfThereIsOne(@TempDir Path sockets) throws IOException {
    LibpqDefaults defaults = new LibpqDefaults(Map.of(), null, sockets);
    assertThat(DatabaseUrl.parse("postgres:///ulda", defaults).hosts()).isEqualTo("localhost");

    Files.createFile(sockets.resolve(".s.PGSQL.5432"));

    assertThat(DatabaseUrl.parse("postgres:///ulda", defaults).hosts()).isEqualTo(sockets + "");
  }

  @Test
  void aSocketDirectoryMayHoldColonsAsCloudSqlsDo() {
    assertThat(parse("postgres://u:p@/d?host=/cloudsql/project:region:name").hosts())
        .isEqualTo("/cloudsql/project:region:name");
  }

  private static DatabaseUrl parse(String typed) {
    return DatabaseUrl.parse(typed, LibpqDefaults.NONE);
  }
}
