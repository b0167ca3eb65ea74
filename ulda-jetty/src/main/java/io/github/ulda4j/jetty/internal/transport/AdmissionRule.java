package io.github.ulda4j.jetty.internal.transport;

import java.security.Principal;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/** The host's say on a CONNECT. It may block. */
public interface AdmissionRule {
  Verdict judge(String connectionId, FirstRequest request, Map<String, @Nullable Object> auth)
      throws Exception;

  /** Finds the rule for one handshake, or null if it needs none. */
  @FunctionalInterface
  interface Finder {
    @Nullable AdmissionRule ruleFor(Request handshake);
  }

  /**
   * Whether a client is let in, and as whom.
   *
   * @param isValid says whether its login still holds, if that can change
   * @param refusal what a client that is turned away is told, or else null
   * @param temporary whether it is turned away without being told, so that it tries again
   */
  record Verdict(
      @Nullable Principal principal,
      @Nullable String owner,
      @Nullable Instant expiry,
      @Nullable Callable<Boolean> isValid,
      @Nullable String refusal,
      boolean temporary) {
    /** The client's login could not be checked, for a reason that may pass. */
    public static final Verdict RETRY_LATER = new Verdict(null, null, null, null, "", true);

    public static Verdict admit(
        @Nullable Principal principal,
        @Nullable Instant expiry,
        @Nullable Callable<Boolean> isValid) {
      return new Verdict(principal, null, expiry, isValid, null, false);
    }

    public static Verdict refuse(String message) {
      return new Verdict(null, null, null, null, message, false);
    }

    Verdict actingFor(String owner) {
      return new Verdict(principal, owner, expiry, isValid, refusal, temporary);
    }
  }
}
