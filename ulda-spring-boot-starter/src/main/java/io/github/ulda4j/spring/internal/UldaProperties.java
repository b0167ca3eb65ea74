package io.github.ulda4j.spring.internal;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.postgres.PostgresOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.unit.DataSize;

/**
 * The {@code ulda.*} properties, which {@code spring-configuration-metadata.json} describes. An
 * unknown one fails the start, because a mistyped login or quota would leave the server open.
 *
 * <p>Limits and timeouts are bound as text. Spring Boot would otherwise cut the key of {@code
 * ULDA_LIMITS_UPLOAD_BYTES} at its first word.
 */
@ConfigurationProperties(prefix = "ulda", ignoreUnknownFields = false)
record UldaProperties(
    @DefaultValue("true") boolean enabled,
    @Nullable String path,
    @DefaultValue List<String> allowedOrigins,
    @DefaultValue List<String> trustedProxies,
    @Nullable DataSize memory,
    @Nullable String spoolDirectory,
    boolean logExceptionMessages,
    @DefaultValue Map<Limit, String> limits,
    @DefaultValue Map<Timeout, String> timeouts,
    @DefaultValue Postgres postgres,
    @DefaultValue("required") TokenLogin tokenLogin,
    @DefaultValue List<String> plainNames,
    @Nullable Boolean ownership,
    @Nullable Sharing sharing,
    @Nullable OwnerQuota quota,
    @DefaultValue JwtProperties jwt) {

  /** What a resource server makes of a client's {@code auth.token}. */
  enum TokenLogin {
    /** It is a bearer token, and a client needs it unless its handshake has a user. */
    REQUIRED,
    /** It is a bearer token, and the application's rules say if a client may come with no login. */
    OPTIONAL,
    /** It is left to the application's connection policies. */
    OFF
  }

  record Postgres(
      @Nullable String url,
      @Nullable Integer connections,
      @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration timeout,
      @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration feedTimeout) {
    PostgresOptions options() {
      PostgresOptions defaults = PostgresOptions.defaults();
      return defaults
          .withConnections(Objects.requireNonNullElse(connections, defaults.connections()))
          .withTimeout(Objects.requireNonNullElse(timeout, defaults.timeout()))
          .withFeedTimeout(Objects.requireNonNullElse(feedTimeout, defaults.feedTimeout()));
    }

    /** Leaves out the URL, which may hold a password. */
    @Override
    public String toString() {
      return options().toString();
    }
  }

  record OwnerQuota(@Nullable DataSize bytes, @Nullable Long records) {
    Quota toQuota() {
      Quota bySize = bytes == null ? Quota.UNLIMITED : Quota.ofBytes(bytes.toBytes());
      return records == null ? bySize : new Quota(records, bySize.bytes());
    }
  }

  boolean wantsOwnership(boolean hasJwtLogin) {
    return Objects.requireNonNullElse(ownership, hasJwtLogin);
  }

  void applyTo(UldaServerBuilder builder) {
    if (path != null) {
      builder.path(path);
    }
    if (!allowedOrigins.isEmpty()) {
      builder.allowedOrigins(allowedOrigins.toArray(String[]::new));
    }
    try {
      builder.trustedProxies(trustedProxies.toArray(String[]::new));
    } catch (IllegalArgumentException wrong) {
      throw new SetupException(
          "ulda.trusted-proxies is invalid: " + wrong.getMessage(),
          "List addresses or networks, not host names.");
    }
    if (memory != null) {
      set("ulda.memory", () -> builder.memory(memory.toBytes()));
    }
    if (spoolDirectory != null && !spoolDirectory.isBlank()) {
      builder.spoolDirectory(Path.of(spoolDirectory.strip()));
    }
    if (logExceptionMessages) {
      builder.logExceptionMessages();
    }
    limits.forEach(
        (limit, text) ->
            set(name("limits", limit), () -> builder.limit(limit, amount(limit, text.strip()))));
    timeouts.forEach(
        (timeout, text) ->
            set(name("timeouts", timeout), () -> builder.timeout(timeout, duration(text.strip()))));
  }

  Ownership applyTo(Ownership base) {
    Ownership shared = sharing == null ? base : base.withSharing(sharing);
    return quota == null ? shared : shared.withQuota(quota.toQuota());
  }

  private static long amount(Limit limit, String text) {
    return limit.name().endsWith("_BYTES") ? DataSize.parse(text).toBytes() : Long.parseLong(text);
  }

  private static Duration duration(String text) {
    return DurationStyle.detectAndParse(text, ChronoUnit.SECONDS);
  }

  private static String name(String group, Enum<?> key) {
    return "ulda." + group + "." + key.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static void set(String name, Runnable setter) {
    try {
      setter.run();
    } catch (IllegalArgumentException wrong) {

      throw new SetupException(
          name + " is invalid: " + wrong.getMessage(),
          "Correct it. A count looks like 500, a size like 8MB, and a time like 30s.");
    }
  }
}
