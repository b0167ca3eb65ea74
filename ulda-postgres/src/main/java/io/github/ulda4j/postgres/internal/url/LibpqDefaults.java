package io.github.ulda4j.postgres.internal.url;

import static java.util.Map.entry;

import io.github.ulda4j.postgres.internal.socket.UnixSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where libpq finds what a URL leaves out.
 *
 * @param variables the environment
 * @param files the directory of the user's certificates and key
 * @param sockets the directory of a local server's socket
 */
public record LibpqDefaults(
    Map<String, String> variables, @Nullable Path files, @Nullable Path sockets) {
  public static final LibpqDefaults NONE = new LibpqDefaults(Map.of(), null, null);

  /** The driver reads PGPASSFILE by itself. */
  private static final Map<String, String> PARAMETER_OF_VARIABLE =
      Map.ofEntries(
          entry("PGAPPNAME", "application_name"),
          entry("PGCHANNELBINDING", "channel_binding"),
          entry("PGCONNECT_TIMEOUT", "connect_timeout"),
          entry("PGDATABASE", "dbname"),
          entry("PGGSSDELEGATION", "gssdelegation"),
          entry("PGGSSENCMODE", "gssencmode"),
          entry("PGGSSLIB", "gsslib"),
          entry("PGHOST", "host"),
          entry("PGHOSTADDR", "hostaddr"),
          entry("PGKRBSRVNAME", "krbsrvname"),
          entry("PGLOADBALANCEHOSTS", "load_balance_hosts"),
          entry("PGMAXPROTOCOLVERSION", "max_protocol_version"),
          entry("PGMINPROTOCOLVERSION", "min_protocol_version"),
          entry("PGOPTIONS", "options"),
          entry("PGPASSWORD", "password"),
          entry("PGPORT", "port"),
          entry("PGREQUIREAUTH", "require_auth"),
          entry("PGREQUIREPEER", "requirepeer"),
          entry("PGREQUIRESSL", "requiressl"),
          entry("PGSERVICE", "service"),
          entry("PGSSLCERT", "sslcert"),
          entry("PGSSLCERTMODE", "sslcertmode"),
          entry("PGSSLCRL", "sslcrl"),
          entry("PGSSLCRLDIR", "sslcrldir"),
          entry("PGSSLKEY", "sslkey"),
          entry("PGSSLMAXPROTOCOLVERSION", "ssl_max_protocol_version"),
          entry("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
          entry("PGSSLMODE", "sslmode"),
          entry("PGSSLNEGOTIATION", "sslnegotiation"),
          entry("PGSSLROOTCERT", "sslrootcert"),
          entry("PGSSLSNI", "sslsni"),
          entry("PGTARGETSESSIONATTRS", "target_session_attrs"),
          entry("PGUSER", "user"));

  static LibpqDefaults ofThisProcess() {
    Map<String, String> variables = System.getenv();
    String windows = variables.get("APPDATA");
    String home = variables.getOrDefault("HOME", System.getProperty("user.home"));
    return new LibpqDefaults(
        variables,
        windows == null ? Path.of(home, ".postgresql") : Path.of(windows, "postgresql"),
        Path.of("/var/run/postgresql"));
  }

  void addVariablesTo(UrlParameters parameters) {
    PARAMETER_OF_VARIABLE.forEach(
        (variable, name) -> {
          String value = variables.getOrDefault(variable, "");
          if (!value.isEmpty()) {
            parameters.putDefault(name, value, variable);
          }
        });
  }

  /** Returns the path of one of the user's files, such as root.crt, if it exists. */
  @Nullable String file(String name) {
    return files != null && Files.exists(files.resolve(name))
        ? files.resolve(name).toString()
        : null;
  }

  /** Returns what an empty host stands for: a local server's socket directory, or else loopback. */
  String host(int port) {
    return sockets != null && Files.exists(UnixSocket.file(sockets.toString(), port))
        ? sockets.toString()
        : "localhost";
  }

  @Override
  public String toString() {
    return "libpq's defaults"; // The variables may hold a password.
  }
}
