package io.github.ulda4j.internal.session;

/** The transport's end of a {@link Session}. No method may block. */
public interface Peer {
  /** The {@link Outbox} has something new, or the session is closing. */
  void flush();

  /** Commands are welcome again, after one was submitted with the answer to pause. */
  void resume();

  /** The session is over: drop the connection, and whatever was taken from the outbox. */
  void abort();

  /**
   * Whether the client will take no output until its input has been read. A crowded outbox is then
   * no reason to pause, since each side would wait for the other. Only this method is called under
   * the lock. When the answer turns true, the transport calls {@link FlowControl#reconsider}.
   */
  default boolean isOutputBlocked() {
    return false;
  }
}
