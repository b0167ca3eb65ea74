package io.github.ulda4j;

/** What others may do with a record that has an owner. They always need to know its ID. */
public enum Sharing {
  /** Nothing. To them the record looks exactly like an absent one. */
  NONE,
  /** Read and watch it. A write gets {@code invalid_proof}. */
  READ,
  /** Read and watch it, and write it with the next witness. Its owner's quota applies. */
  WRITE,
  /** Whatever the {@link AccessPolicy} allows, which sees each record's owner. */
  BY_POLICY
}
