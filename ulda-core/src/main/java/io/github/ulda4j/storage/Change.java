package io.github.ulda4j.storage;

/** What a commit did to one record. */
public sealed interface Change {
  /** Returns the record's ID. */
  long id();

  /** Returns the version that the commit produced. */
  long version();

  /**
   * The record was updated.
   *
   * @param resource its new state
   */
  record Updated(Resource resource) implements Change {
    @Override
    public long id() {
      return resource.id();
    }

    @Override
    public long version() {
      return resource.version();
    }
  }

  /**
   * The record was deleted.
   *
   * @param id its ID
   * @param version one more than its last version
   */
  record Deleted(long id, long version) implements Change {
    @Override
    public String toString() {
      return "Deleted";
    }
  }
}
