package io.github.ulda4j.storage;

import java.security.SecureRandom;

/** The source of record IDs. */
public final class ResourceIds {
  private static final SecureRandom RANDOM = new SecureRandom();

  private ResourceIds() {}

  /**
   * Returns an unguessable ID from 1 to {@link Long#MAX_VALUE}. A collision is most unlikely, and
   * must still never overwrite a record.
   */
  public static long random() {
    long id;
    do {
      id = RANDOM.nextLong() >>> 1;
    } while (id == 0);
    return id;
  }
}
