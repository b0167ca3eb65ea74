package io.github.ulda4j;

import java.security.Principal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Hears what clients did, after they have been answered. It is the place for an audit log or a
 * mobile push: it may block, and delays no command.
 *
 * <p>It is called for one event at a time, in the order in which they happened on this server. An
 * exception is logged. Events wait in memory, up to {@link Limit#AUDIT_ENTRIES}; a graceful stop
 * delivers them, and a crash loses them.
 */
@FunctionalInterface
public interface AuditListener {
  /** Reports a create, read, update or delete, whatever its outcome. */
  void commandFinished(Event event) throws Exception;

  /** Reports the end of a connection. */
  default void connectionClosed(@Nullable Principal principal, CloseReason reason)
      throws Exception {}

  /** Reports that events were dropped at this point, because too many were waiting. */
  default void eventsDropped(long count) throws Exception {}

  /** A finished command. It may gain methods, so do not implement it. */
  interface Event {
    /** Returns who asked for what. The entries of a successful create have their IDs. */
    Access access();

    /** Returns {@code ok}, {@code unknown} or an {@linkplain ErrorCode#wireName() error code}. */
    String outcome();

    /** Returns when it ended. */
    Instant time();
  }
}
