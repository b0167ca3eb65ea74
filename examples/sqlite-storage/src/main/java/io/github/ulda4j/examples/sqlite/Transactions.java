package io.github.ulda4j.examples.sqlite;

/** The ways to run statements on a data directory. A failure is a {@code StorageException}. */
interface Transactions extends AutoCloseable {
  /** Runs one query on a connection that no write holds up. */
  <T> T read(Session.Work<T> work) throws InterruptedException;

  /** Runs one query that may last for hours, on a connection of its own. */
  <T> T scan(Session.Work<T> work);

  /**
   * Runs one transaction that stores about this many bytes. If it fails, the exception says what
   * became of it.
   */
  <T> T write(long bytes, Session.Work<T> work);

  /** Runs one transaction that stores nothing new, and spends the disk's reserve if it must. */
  <T> T writeEvenIfFull(Session.Work<T> work);

  /** Throws unless a transaction can commit. */
  void checkWritable();

  @Override
  void close();
}
