package io.github.ulda4j.jetty;

import static java.util.Objects.requireNonNull;

import java.security.Principal;
import java.time.Instant;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A {@link ConnectionPolicy}'s answer. */
public sealed interface Admission {
  /**
   * Lets the client in as the {@linkplain Handshake#user() host's user}, or without a principal if
   * there is none.
   */
  static Admission accept() {
    return new Accepted(null, null, null);
  }

  /** Lets the client in. Policies and verifiers will see this principal with its commands. */
  static Admission accept(Principal principal) {
    return new Accepted(requireNonNull(principal, "principal"), null, null);
  }

  /**
   * Lets the client in until its login expires. Its accepted commands are then answered, a transfer
   * that has begun may finish, and its connection is closed.
   */
  static Admission acceptUntil(Principal principal, Instant expiry) {
    return new Accepted(
        requireNonNull(principal, "principal"), requireNonNull(expiry, "expiry"), null);
  }

  /**
   * Lets the client in for as long as its login stays valid, as a token that you can revoke. While
   * the connection is in use, nothing is accepted or sent on an answer that is over ten seconds
   * old. The check may block. If it returns false or throws, the connection is closed.
   */
  static Admission acceptWhile(Principal principal, Callable<Boolean> isValid) {
    return new Accepted(
        requireNonNull(principal, "principal"), null, requireNonNull(isValid, "isValid"));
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
   * @param expiry when its login expires, if ever
   * @param isValid says {@linkplain #acceptWhile whether its login still holds}, if that can change
   */
  record Accepted(
      @Nullable Principal principal, @Nullable Instant expiry, @Nullable Callable<Boolean> isValid)
      implements Admission {}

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
