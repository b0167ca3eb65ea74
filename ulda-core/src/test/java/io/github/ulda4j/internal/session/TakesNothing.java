package io.github.ulda4j.internal.session;

/** A transport that writes nothing. */
public final class TakesNothing implements Peer {
  @Override
  public void flush() {}

  @Override
  public void resume() {}

  @Override
  public void abort() {}
}
