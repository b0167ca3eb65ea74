package io.github.ulda4j.jetty.internal.token;

/**
 * A token has failed a check. This has no cause, because a parser's message may quote the token.
 */
public final class Rejection extends Exception {
  private static final long serialVersionUID = 1;

  private final String check;

  Rejection(String check) {
    super(check, null, false, false);
    this.check = check;
  }

  /** Returns the failed check in words for the log, which hold nothing of the token. */
  public String check() {
    return check;
  }
}
