package io.github.ulda4j.jetty;

import static java.util.Objects.requireNonNull;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/** A {@link ConnectionPolicy}'s answer. */
public sealed interface Admission {
  /** Lets the client in, without a principal. */
  static Admission accept() {
    return new Accepted(null);
  }

  /** Lets the client in. Policies and verifiers will see this principal with its commands. */
  static Admission accept(Principal principal) {
    return new Accepted(requireNonNull(principal, "principal"));
  }

  /** Turns the client away. It gets the message in a {@code connect_error} event. */
  static Admission refuse(String message) {
    return new Refused(message);
  }

  /**
   * The client may connect.
   *
   * @param principal who it is, if known
   */
  record Accepted(@Nullable Principal principal) implements Admission {}

  /**
   * The client may not connect.
   *
   * @param message what it is told
   */
  record Refused(String message) implements Admission {
    /** Requires a message. */
    public Refused {
      requireNonNull(message, "message");
    }
  }
}
