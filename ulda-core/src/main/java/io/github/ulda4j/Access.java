package io.github.ulda4j;

import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one command asks for, as an {@link AccessPolicy} sees it.
 *
 * @param principal who sent it, if the host attached a principal to the connection
 * @param entries the records that it touches, in the client's order
 */
public record Access(@Nullable Principal principal, List<Entry> entries) {
  /**
   * One record of a command. The action belongs to the entry because a delete command may also
   * carry updates.
   *
   * @param action what is done to the record
   * @param id its ID; 0 for a create that has not been committed
   * @param size the length of the payload to be written; 0 for a read or a deletion
   */
  public record Entry(Action action, long id, long size) {
    @Override
    public String toString() {
      return "Entry[" + action + ", " + size + " bytes]";
    }
  }
}
