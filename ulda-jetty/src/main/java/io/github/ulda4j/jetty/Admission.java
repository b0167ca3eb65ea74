package io.github.ulda4j.jetty;

import static java.util.Objects.requireNonNull;

import java.security.Principal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A {@link ConnectionPolicy}'s answer. */
public sealed interface Admission {
  /**
   * Lets the client in as the {@linkplain Handshake#user() host's user}, or without a principal if
   * there is none.
   */
  static Admission accept() {
    return new Accepted(null, null);
  }

  /** Lets the client in. Policies and verifiers will see this principal with its commands. */
  static Admission accept(Principal principal) {
    return new Accepted(requireNonNull(principal, "principal"), null);
  }

  /** Lets the client in until its login expires, when its connection is closed. */
  static Admission acceptUntil(Principal principal, Instant expiry) {
    return new Accepted(requireNonNull(principal, "principal"), requireNonNull(expiry, "expiry"));
  }

  /**
   * Turns the client away. It gets the message in a {@code connect_error} event, and stock clients
   * do not try again.
   */
  static Admission refuse(String message) {
    return new Refused(message, false);
  }

  /**
   * Turns the client away because its login cannot be checked for now. Its connection is closed
   * without an answer, which is what makes stock clients try again.
   */
  static Admission retryLater() {
    return new Refused("Login unavailable", true);
  }

  /**
   * The client may connect.
   *
   * @param principal who it is, or null to keep the host's user
   * @param expiry when its connection is closed, if ever
   */
  record Accepted(@Nullable Principal principal, @Nullable Instant expiry) implements Admission {}

  /**
   * The client may not connect.
   *
   * @param message what it is told, unless the refusal is temporary
   * @param temporary whether it should {@linkplain #retryLater try again}
   */
  record Refused(String message, boolean temporary) implements Admission {
    /** Requires a message. */
    public Refused {
      requireNonNull(message, "message");
    }
  }
}
