package io.github.ulda4j.internal.session;

/** The transport's end of a {@link Session}. It is called without the lock and must not block. */
public interface Peer {
  /** The {@link Outbox} has something new, or has been sealed. */
  void flush();

  /** Commands are welcome again, after one was submitted with the answer to pause. */
  void resume();

  /** The session is over: drop the connection, and whatever was taken from the outbox. */
  void abort();
}
