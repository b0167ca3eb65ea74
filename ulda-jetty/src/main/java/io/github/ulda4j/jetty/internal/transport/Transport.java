package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.jetty.internal.codec.EngineFrame;
import java.util.List;
import org.eclipse.jetty.util.Callback;

/** What carries a connection's frames. Only its {@link Sender} claims, writes and finishes. */
interface Transport {
  /** Returns whether one {@link #write} or {@link #finish} may follow now. */
  boolean claim();

  void write(List<EngineFrame> frames, Callback callback);

  /** Returns a count that changes as the client accepts bytes, also in the middle of a write. */
  long progress();

  /** Says goodbye, after the last frame. */
  void finish();

  /** Reads again, after the connection asked for a pause. */
  void resume();

  void abort();
}
