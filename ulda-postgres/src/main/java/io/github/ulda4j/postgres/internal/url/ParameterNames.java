package io.github.ulda4j.postgres.internal.url;

import static java.util.Map.entry;
import static java.util.stream.Collectors.toMap;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/** Every parameter that a database URL may have. Case and underscores do not matter in a name. */
final class ParameterNames {
  /** These are for other clients' own pools and text handling, so they change nothing here. */
  static final List<String> WITHOUT_EFFECT =
      List.of(
          "client_encoding",
          "connection_limit",
          "max_connection_lifetime",
          "max_idle_connection_lifetime",
          "pgbouncer",
          "pool_timeout",
          "sslcompression",
          "statement_cache_size",
          "supa",
          "uselibpqcompat",
          "workaround");

  /** The driver lacks these features of libpq. Each is listed with the values that leave it off. */
  static final Map<String, List<String>> UNSUPPORTED =
      Map.ofEntries(
          entry("gssdelegation", List.of("0")),
          entry("max_protocol_version", List.of("3.0", "3.2", "latest")),
          entry("min_protocol_version", List.of("3.0")),
          entry("oauth_client_id", List.of()),
          entry("oauth_client_secret", List.of()),
          entry("oauth_issuer", List.of()),
          entry("oauth_scope", List.of()),
          entry("passfile", List.of()),
          entry("replication", List.of("0", "false", "no", "off")),
          entry("scram_client_key", List.of()),
          entry("scram_server_key", List.of()),
          entry("sslcrl", List.of()),
          entry("sslcrldir", List.of()),
          entry("sslkeylogfile", List.of()),
          entry("sslsni", List.of("1")),
          entry("tcp_user_timeout", List.of("0")));

  /** The driver does not know these parameters of libpq and Prisma, so we act on them ourselves. */
  private static final List<String> OURS =
      List.of(
          "dbname",
          "fallback_application_name",
          "host",
          "hostaddr",
          "keepalives",
          "keepalives_count",
          "keepalives_idle",
          "keepalives_interval",
          "port",
          "requirepeer",
          "requiressl",
          "schema",
          "ssl_max_protocol_version",
          "ssl_min_protocol_version",
          "sslaccept",
          "sslcertmode",
          "sslidentity",
          "target_session_attrs");

  private static final Map<String, String> SYNONYMS =
      Map.of(
          "krbsrvname", "kerberosServerName",
          "pgdbname", "dbname",
          "pghost", "host",
          "pgport", "port");

  private static final Map<String, String> KNOWN =
      Stream.of(
              Arrays.stream(PGProperty.values()).map(PGProperty::getName).toList(),
              OURS,
              WITHOUT_EFFECT,
              List.copyOf(UNSUPPORTED.keySet()))
          .flatMap(List::stream)
          .distinct()
          .collect(toMap(ParameterNames::fold, name -> name));

  private ParameterNames() {}

  /** Returns the one spelling that this package and the driver use, or null for an unknown name. */
  static @Nullable String canonical(String typed) {
    return SYNONYMS.getOrDefault(fold(typed), KNOWN.get(fold(typed)));
  }

  static boolean isSecret(String typed) {
    return fold(typed).matches(".*(password|secret).*");
  }

  private static String fold(String name) {
    return name.replace("_", "").toLowerCase(Locale.ROOT);
  }
}
