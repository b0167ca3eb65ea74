package io.github.ulda4j;

import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one command asks for, as an {@link AccessPolicy} sees it. Equal requests are equal objects.
 *
 * <p>It may gain methods, so do not implement it. A test makes one with the testkit's {@code
 * AccessBuilder}.
 */
public interface Access {
  /** Returns who sent it, if the connection has a principal. */
  @Nullable Principal principal();

  /** Returns the records that it touches, in the client's order. */
  List<Entry> entries();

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
  }
}
