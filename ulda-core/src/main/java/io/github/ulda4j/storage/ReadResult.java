package io.github.ulda4j.storage;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The answer to {@link StorageAdapter#read}, in the order of the IDs asked for. */
public sealed interface ReadResult {
  /**
   * The payloads fit the bound.
   *
   * @param resources each record, with null for an absent one
   */
  record Rows(List<@Nullable Resource> resources) implements ReadResult {}

  /**
   * The payloads together exceed the bound, so none was loaded.
   *
   * @param bytes the length of each payload, or {@link #ABSENT}
   */
  record Sizes(long[] bytes) implements ReadResult {
    /** Stands for the size of a record that does not exist. */
    public static final long ABSENT = -1;
  }
}
