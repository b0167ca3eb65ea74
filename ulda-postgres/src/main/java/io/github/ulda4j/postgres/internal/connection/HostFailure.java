package io.github.ulda4j.postgres.internal.connection;

import static java.util.Objects.requireNonNull;

import java.io.IOException;

/** Carries what a sink or a source threw past the code that explains the database's failures. */
public final class HostFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  HostFailure(Exception thrown) {
    super(thrown);
  }

  /** Returns the host's exception if it is checked, and otherwise throws it. */
  public IOException unwrap() {
    if (getCause() instanceof RuntimeException unchecked) {
      throw unchecked;
    }
    return (IOException) requireNonNull(getCause());
  }
}
