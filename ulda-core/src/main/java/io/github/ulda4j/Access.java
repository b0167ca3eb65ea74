package io.github.ulda4j;

import java.security.Principal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one command asks for, or what a watcher is about to be sent, as an {@link AccessPolicy} sees
 * it. Equal requests are equal objects.
 *
 * <p>It may gain methods, so do not implement it. A test makes one with the testkit's {@code
 * AccessBuilder}.
 */
public interface Access {
  /** Returns who sent it, if the connection has a principal. */
  @Nullable Principal principal();

  /** Returns the owner for whom the principal acts, with {@link Ownership}. */
  @Nullable String owner();

  /**
   * Returns the ID that the connection has in the log, the audit events and the spans. It is no
   * secret and gives no access. It plays no part in whether two requests are equal.
   */
  String connectionId();

  /** Returns the records that it touches, in the client's order. */
  List<Entry> entries();

  /**
   * Returns whether no client has asked for this. The server is checking that the connection may
   * still read records which it was allowed to read before: ahead of a notification, or of a later
   * fragment of a large read. Every entry is then a {@link Action#READ}. A policy that counts or
   * logs reads should leave these out.
   */
  boolean isRecheck();

  /**
   * One record of a command. The action belongs to the entry because a delete command may also
   * carry updates.
   */
  interface Entry {
    /** Returns what is done to the record. */
    Action action();

    /** Returns its ID, or 0 for a create that has not been committed. */
    long id();

    /** Returns the length of the payload to be written, or 0 for a read or a deletion. */
    long size();

    /**
     * Returns the record as it is stored before the command. It is empty for a create, for a record
     * that is absent or hidden from this client, and unless the records {@linkplain
     * AccessPolicy#needsStoredRecords are looked up first}. Ahead of a notification it is the
     * record as the commit left it; a deleted one still has its owner, and a size of 0.
     */
    Optional<Stored> stored();
  }

  /** What storage holds of a record, apart from its contents. */
  interface Stored {
    /** Returns its owner, if it has one. */
    @Nullable String owner();

    /** Returns its payload's length, or -1 from an adapter that has no ownership. */
    long size();

    /** Returns how often it has been updated. SQLite and memory count only for owned records. */
    long version();
  }
}
