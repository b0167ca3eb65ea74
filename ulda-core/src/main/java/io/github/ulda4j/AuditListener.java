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
  /** Reports each create, read, update and delete, and any other command that was refused. */
  void commandFinished(Event event) throws Exception;

  /** Reports the end of a connection. By default it calls the method of two arguments. */
  default void connectionClosed(Closed event) throws Exception {
    connectionClosed(event.principal(), event.reason());
  }

  /** Reports the end of a connection, to a listener that needs no more than this. */
  default void connectionClosed(@Nullable Principal principal, CloseReason reason)
      throws Exception {}

  /** Reports that events were dropped at this point, because too many were waiting. */
  default void eventsDropped(long count) throws Exception {}

  /** A finished command. It may gain methods, so do not implement it. */
  interface Event {
    /** Returns the command's name, as in {@link ServerObserver#commandFinished}. */
    String command();

    /**
     * Returns who asked for what, and on which connection. The entries of a successful create have
     * their IDs. A refused command that names no record, such as a malformed one, has no entry. One
     * that names more than the protocol allows has its first 64.
     */
    Access access();

    /** Returns {@code ok}, {@code unknown} or an {@linkplain ErrorCode#wireName() error code}. */
    String outcome();

    /** Returns why it was refused, if it was. */
    @Nullable RefusalReason reason();

    /** Returns the limit, if the reason is {@code LIMIT} or {@code OVERLOAD}. */
    @Nullable Limit limit();

    /** Returns when it ended. */
    Instant time();
  }

  /** A connection that has ended. It may gain methods, so do not implement it. */
  interface Closed {
    /** Returns {@linkplain Access#connectionId its ID}. */
    String connectionId();

    /** Returns whose it was, if it was admitted with a principal. */
    @Nullable Principal principal();

    /** Returns the owner for whom the principal acted, with {@link Ownership}. */
    @Nullable String owner();

    /** Returns why it ended. */
    CloseReason reason();

    /** Returns the cause in words, which may say more than the reason does. */
    String explanation();

    /** Returns when it ended. */
    Instant time();
  }
}
