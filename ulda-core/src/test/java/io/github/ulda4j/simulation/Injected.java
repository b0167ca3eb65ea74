package io.github.ulda4j.simulation;

/** The one exception that a server's log may hold. */
final class Injected extends RuntimeException {
  private static final long serialVersionUID = 1;

  Injected() {
    super(null, null, false, false);
  }
}
