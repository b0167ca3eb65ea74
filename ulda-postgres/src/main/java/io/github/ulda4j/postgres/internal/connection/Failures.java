package io.github.ulda4j.postgres.internal.connection;

import static java.util.Map.entry;

import io.github.ulda4j.storage.StorageException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLWarning;
import org.postgresql.util.ServerErrorMessage;

/** Reads the driver's exceptions. Their text may quote bound values, so none of it is passed on. */
public final class Failures {
  public static final String UNIQUE_VIOLATION = "23505";
  public static final String SERIALIZATION_FAILURE = "40001";
  public static final String LOCK_TIMEOUT = "55P03";
  static final String READ_ONLY = "25006";
  public static final String INSUFFICIENT_PRIVILEGE = "42501";

  /** Our routines raise this in place of waiting for a replica that is missing. */
  private static final String REPLICA_MISSING = "UL001";

  private static final String UNREPLICATED = "UL002";

  /** What to tell the user, for an SQLState or for its class, which is its first two characters. */
  private static final Map<String, String> DESCRIPTIONS =
      Map.ofEntries(
          entry("08", "the connection failed"),
          entry("08001", "no connection could be made; is it running there?"),
          entry("08004", "the server wants a password, or lacks the TLS that sslmode asks for"),
          entry("08P01", "the server or its pooler refused the request or the login"),
          entry("22", "a value or a setting was refused"),
          entry("23", "a constraint was violated"),
          entry(READ_ONLY, "the database is read-only"),
          entry("28", "the user, the password or this host was not accepted"),
          entry(
              "3D",
              "the database does not exist; without one in the URL, it is named after the user"),
          entry("3F", "the schema does not exist"),
          entry("40", "the transaction conflicted with another"),
          entry("42", "the tables or routines are not as expected"),
          entry(INSUFFICIENT_PRIVILEGE, "the user lacks a privilege"),
          entry("53", "the server is out of resources"),
          entry("53100", "the disk is full"),
          entry("53300", "the server has too many connections"),
          entry(LOCK_TIMEOUT, "a lock was not granted in time"),
          entry("57", "the server is stopping or starting, or ended the session"),
          entry("57014", "the statement was cancelled"),
          entry(REPLICA_MISSING, "the synchronous replica does not answer"),
          entry(UNREPLICATED, "the wait for the synchronous replica was cancelled"));

  private Failures() {}

  static SQLException noConnection() {
    return new SQLException("no connection", "08001");
  }

  /**
   * Throws if a commit stopped waiting for the synchronous replica, which PostgreSQL reports as a
   * success with a warning. The warning has no SQLState of its own, and its text is translated.
   */
  static void requireReplicated(Statement statement) throws SQLException {
    for (SQLWarning w = statement.getWarnings(); w != null; w = w.getNextWarning()) {
      ServerErrorMessage sent = w instanceof PSQLWarning p ? p.getServerErrorMessage() : null;
      if (sent != null && "SyncRepWaitForLSN".equals(sent.getRoutine())) {
        throw new SQLException("not replicated", UNREPLICATED);
      }
    }
  }

  static boolean isAboutReplica(SQLException e) {
    return state(e).equals(REPLICA_MISSING) || state(e).equals(UNREPLICATED);
  }

  /** Returns a fixed description and the SQLState. */
  public static String describe(SQLException e) {
    String state = state(e);
    String description =
        DESCRIPTIONS.getOrDefault(
            state, DESCRIPTIONS.getOrDefault(state.substring(0, 2), "the call failed"));
    if (causes(e).anyMatch(UnknownHostException.class::isInstance)) {
      description = "the host name is unknown";
    } else if (causes(e).anyMatch(SSLException.class::isInstance)) {
      description = "TLS failed";
    } else if (foundNoPrimary(e)) {
      description = "no host fits targetServerType, which by default asks for a writable primary";
    }
    return description + " (SQLState " + state + ")";
  }

  /** Returns as much of an unchecked failure as is safe to log. */
  public static String summarize(Throwable e) {
    return e instanceof StorageException ? String.valueOf(e.getMessage()) : e.getClass().getName();
  }

  static boolean foundNoPrimary(SQLException e) {
    return state(e).equals("08001") && causes(e).anyMatch(Failures::namesServerType);
  }

  /** Returns whether the database is down or on its way up. */
  static boolean isOutage(SQLException e) {
    return state(e).equals("08001") || state(e).equals("08006") || state(e).startsWith("57");
  }

  /** Returns whether PostgreSQL itself refused the statement, not the driver or a pooler. */
  static boolean isRefusal(SQLException e) {
    boolean sent =
        causes(e).anyMatch(c -> c instanceof PSQLException p && p.getServerErrorMessage() != null);
    return sent && !state(e).startsWith("08") && !state(e).equals("40003");
  }

  /** Returns the SQLState. A pool without a connection may give none, which counts as 08001. */
  public static String state(SQLException e) {
    return causes(e)
        .map(cause -> cause instanceof SQLException sql ? sql.getSQLState() : null)
        .filter(state -> state != null && state.matches("[0-9A-Z]{5}"))
        .findFirst()
        .orElse("08001");
  }

  /** This reads the message, because the driver gives this failure no state or type of its own. */
  private static boolean namesServerType(Throwable e) {
    return String.valueOf(e.getMessage()).contains("targetServerType");
  }

  private static Stream<Throwable> causes(Throwable e) {
    return Stream.iterate(e, Objects::nonNull, Throwable::getCause).limit(16);
  }
}
