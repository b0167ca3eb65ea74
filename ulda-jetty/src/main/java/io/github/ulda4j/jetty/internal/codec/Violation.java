package io.github.ulda4j.jetty.internal.codec;

import io.github.ulda4j.CloseReason;

/** Input that costs its sender the connection. The message is a fixed phrase, fit for the log. */
public final class Violation extends Exception {
  private static final long serialVersionUID = 1;

  private final CloseReason reason;

  public Violation(String phrase) {
    super(phrase, null, false, false);
    this.reason = CloseReason.PROTOCOL_VIOLATION;
  }

  public Violation(CloseReason reason) {
    super(null, null, false, false);
    this.reason = reason;
  }

  public static void unless(boolean condition, String phrase) throws Violation {
    if (!condition) {
      throw new Violation(phrase);
    }
  }

  public CloseReason reason() {
    return reason;
  }
}
