package io.github.ulda4j.testkit;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A record as it travels in a command, a reply or a notification. Entries are equal if their
 * contents are. The arrays are shared, not copied.
 *
 * @param id its ID, or 0 if it is still to be created
 * @param witness its witness
 * @param payload its payload, or null for a deletion
 */
public record Entry(long id, byte[] witness, byte @Nullable [] payload) {
  /**
   * Describes a record to create.
   *
   * @param witness its first witness
   * @param payload its payload
   * @return an entry with no ID
   */
  public static Entry creation(byte[] witness, byte[] payload) {
    return new Entry(0, witness, payload);
  }

  /**
   * Describes a record to delete.
   *
   * @param id its ID
   * @param witness the witness that continues the stored one
   * @return an entry with no payload
   */
  public static Entry deletion(long id, byte[] witness) {
    return new Entry(id, witness, null);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Entry entry
        && id == entry.id
        && Arrays.equals(witness, entry.witness)
        && Arrays.equals(payload, entry.payload);
  }

  @Override
  public int hashCode() {
    return 31 * Long.hashCode(id) + Arrays.hashCode(witness);
  }

  @Override
  public String toString() {
    String content = payload == null ? "no payload" : "payload " + Rows.describe(payload);
    return "Entry[" + id + ", witness " + Rows.describe(witness) + ", " + content + "]";
  }
}
