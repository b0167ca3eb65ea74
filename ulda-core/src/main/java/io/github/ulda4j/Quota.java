package io.github.ulda4j;

/**
 * How much one owner may store. A write that would grow the owner's usage past it gets {@code
 * too_large}; one that does not grow it always passes.
 *
 * @param records how many records
 * @param bytes the sum of their payloads' lengths
 */
public record Quota(long records, long bytes) {
  /** No limit. */
  public static final Quota UNLIMITED = new Quota(Long.MAX_VALUE, Long.MAX_VALUE);

  /** Requires amounts that are not negative. */
  public Quota {
    if (records < 0 || bytes < 0) {
      throw new IllegalArgumentException(
          "a quota cannot be negative, but is " + records + " records and " + bytes + " bytes");
    }
  }

  /**
   * Returns a quota of that many bytes. So that empty records are not free, it also allows only one
   * record for every 256 bytes, and at least 1,000.
   */
  public static Quota ofBytes(long bytes) {
    return new Quota(Math.max(1000, bytes / 256), bytes);
  }
}
