package io.github.ulda4j.jetty;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.AccessRule;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.CommandTracer;
import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.PluginContext;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.internal.heap.SharedHeap;
import io.github.ulda4j.internal.journal.ConsumerSetting;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.internal.Configuration;
import io.github.ulda4j.jetty.internal.transport.Origins;
import io.github.ulda4j.jetty.internal.transport.TrustedProxies;
import io.github.ulda4j.storage.StorageAdapter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Configures a {@link UldaServer}. A wrong value is rejected by the call that sets it.
 *
 * <p>Storage and each plugin can be set once, and a second call throws {@link
 * IllegalStateException}. Combine plugins with their {@code and} methods, such as {@link
 * AccessPolicy#and}.
 */
public final class UldaServerBuilder {
  private static final Duration LONGEST_TIMEOUT = Duration.ofDays(10);

  /** The setters whose plugins have an {@code and} method. */
  private static final Set<String> COMBINABLE =
      Set.of(
          "connectionPolicy",
          "accessPolicy",
          "proofVerifier",
          "witnessVerifier",
          "observer",
          "pluginContext");

  private final Map<Limit, Long> limits = new EnumMap<>(Limit.class);
  private final Map<Timeout, Duration> timeouts = new EnumMap<>(Timeout.class);
  private final Map<String, ConsumerSetting> consumers = new LinkedHashMap<>();
  private @Nullable Callable<? extends StorageAdapter> storage;
  private boolean ownsStorage;
  private String path = "/socket.io";
  private Origins origins = Origins.of(List.of());
  private TrustedProxies proxies = TrustedProxies.of(List.of());
  private boolean healthRoutes;
  private @Nullable WitnessVerifier witnessVerifier;
  private @Nullable ProofVerifier proofVerifier;
  private @Nullable ConnectionPolicy connectionPolicy;
  private @Nullable AccessPolicy accessPolicy;
  private @Nullable ServerObserver observer;
  private @Nullable Ownership ownership;
  private @Nullable AuditListener auditListener;
  private @Nullable LifetimePolicy lifetimes;
  private @Nullable PluginContext pluginContext;
  private @Nullable CommandTracer tracer;
  private @Nullable Executor pluginExecutor;
  private @Nullable Path spoolDirectory;
  private boolean logsExceptionMessages;

  UldaServerBuilder() {}

  /** Uses storage that the caller has opened, and closes after the server. There is no default. */
  public UldaServerBuilder storage(StorageAdapter storage) {
    requireNonNull(storage, "storage");
    Callable<StorageAdapter> opened = () -> storage;
    this.storage = once("storage", this.storage, opened);
    return this;
  }

  /** Uses storage that the server opens when it starts, and closes when it has stopped. */
  public UldaServerBuilder openStorage(Callable<? extends StorageAdapter> opener) {
    storage = once("storage", storage, requireNonNull(opener, "opener"));
    ownsStorage = true;
    return this;
  }

  /** Sets the Socket.IO path within the handler's context. The default is {@code /socket.io/}. */
  public UldaServerBuilder path(String path) {
    String segments = path.strip().replaceAll("^/+|/+$", "");
    if (!segments.matches("[\\w.~-]+(/[\\w.~-]+)*")) {
      throw new IllegalArgumentException("path must look like /socket.io/, but is: " + path);
    }
    this.path = "/" + segments;
    return this;
  }

  /**
   * Lets browser pages of these origins connect, such as {@code https://app.example.com}, or with
   * {@code *} those of any origin. By default only the server's own origin may, and clients that
   * send no {@code Origin} header. A page that only {@code *} admits never acts on its visitor's
   * login: neither the host nor the {@link Handshake} gets its cookies or {@code Authorization}
   * header. {@code file://} and <code>moz-extension://&#42;</code> admit local files and extensions
   * on the same terms.
   */
  public UldaServerBuilder allowedOrigins(String... origins) {
    this.origins = Origins.of(List.of(origins));
    return this;
  }

  /**
   * Believes the {@code X-Forwarded-For} and {@code Forwarded} headers of requests from these
   * addresses or networks, such as {@code 127.0.0.1} or {@code 10.0.0.0/8}. Clients without a
   * principal then have a share of the server each, and not one for all behind the proxy. By
   * default a client's address is the one that Jetty reports, which a host's {@code
   * ForwardedRequestCustomizer} may have set.
   */
  public UldaServerBuilder trustedProxies(String... proxies) {
    this.proxies = TrustedProxies.of(List.of(proxies));
    return this;
  }

  /**
   * Makes a mounted server answer {@code /health} and {@code /ready} in its context. By default
   * only a server on its own port does.
   */
  public UldaServerBuilder healthRoutes() {
    healthRoutes = true;
    return this;
  }

  /** Decides who may connect. By default everyone may who passes the host's login, as its user. */
  public UldaServerBuilder connectionPolicy(ConnectionPolicy policy) {
    PolicyAdmissionRule.requireComplete(policy);
    connectionPolicy = once("connectionPolicy", connectionPolicy, policy);
    return this;
  }

  /**
   * Decides who may do what. By default knowing an ID is enough to read, and a witness to write.
   */
  public UldaServerBuilder accessPolicy(AccessPolicy policy) {
    accessPolicy = once("accessPolicy", accessPolicy, policy);
    return this;
  }

  /** Sets the {@link #accessPolicy} to one that sees the stored records and chooses its denials. */
  public UldaServerBuilder accessRule(AccessRule rule) {
    return accessPolicy(rule.asPolicy());
  }

  /**
   * Gives each new record an owner, and keeps others away from it. By default records have none.
   * The server fails to start on storage that cannot keep owners, and without this on storage that
   * holds owned records.
   */
  public UldaServerBuilder ownership(Ownership ownership) {
    this.ownership = once("ownership", this.ownership, ownership);
    return this;
  }

  /**
   * Gives records a lifetime when clients create or update them. By default a write leaves the
   * lifetime as it is, and a new record has none. The server fails to start on storage that cannot
   * let records expire.
   */
  public UldaServerBuilder lifetimes(LifetimePolicy policy) {
    lifetimes = once("lifetimes", lifetimes, policy);
    return this;
  }

  /** Reports what each client did, off the path of its commands. By default nobody is told. */
  public UldaServerBuilder auditListener(AuditListener listener) {
    auditListener = once("auditListener", auditListener, listener);
    return this;
  }

  /**
   * Adds a consumer of the journal, which hears of every commit from its first start on. The
   * storage remembers the name until {@link Journal#remove}, and the server fails to start on
   * storage that keeps no journal. By default there is none, and no journal is written.
   *
   * @param name as {@link Journal#requireValidName} allows, and the same on every server
   */
  public UldaServerBuilder journal(String name, JournalConsumer consumer) {
    return addConsumer(new ConsumerSetting(name, consumer.maxLag(), consumer));
  }

  /**
   * Keeps the journal for a consumer that another program serves, with {@link Journal#deliver}.
   *
   * @param maxLag as in {@link JournalConsumer#maxLag}
   */
  public UldaServerBuilder keepJournalFor(String name, long maxLag) {
    return addConsumer(new ConsumerSetting(name, maxLag, null));
  }

  private UldaServerBuilder addConsumer(ConsumerSetting setting) {
    String name = setting.name();
    consumers.put(name, once("the journal consumer " + name, consumers.get(name), setting));
    return this;
  }

  /** Adds a check of each updated or deleted record. By default there is none. */
  public UldaServerBuilder proofVerifier(ProofVerifier verifier) {
    proofVerifier = once("proofVerifier", proofVerifier, verifier);
    return this;
  }

  /** Replaces the witness scheme. The default is {@link WitnessVerifier#compactV1()}. */
  public UldaServerBuilder witnessVerifier(WitnessVerifier verifier) {
    witnessVerifier = once("witnessVerifier", witnessVerifier, verifier);
    return this;
  }

  /** Reports events for metrics, for instance to {@link UldaMetrics}. By default nobody is told. */
  public UldaServerBuilder observer(ServerObserver observer) {
    this.observer = once("observer", this.observer, observer);
    return this;
  }

  /** Traces each command, for instance with {@link UldaObservations}. By default none is traced. */
  public UldaServerBuilder tracer(CommandTracer tracer) {
    this.tracer = once("tracer", this.tracer, tracer);
    return this;
  }

  /** Prepares the threads on which plugins run for a connection. By default nothing is prepared. */
  public UldaServerBuilder pluginContext(PluginContext context) {
    pluginContext = once("pluginContext", pluginContext, context);
    return this;
  }

  /**
   * Runs the policies and verifiers on this executor, such as one of virtual threads, or a pool as
   * large as the database pool that they use. The server never shuts it down. It should queue what
   * it cannot run yet: a rejected task counts as a plugin that threw. By default the server has
   * {@link Limit#PLUGIN_THREADS} threads of its own.
   */
  public UldaServerBuilder pluginExecutor(Executor executor) {
    pluginExecutor = once("pluginExecutor", pluginExecutor, executor);
    return this;
  }

  /**
   * Logs the messages of exceptions too. By default the log has only their types and stacks,
   * because a plugin or its driver may quote an ID, a witness or a password.
   */
  public UldaServerBuilder logExceptionMessages() {
    logsExceptionMessages = true;
    return this;
  }

  /**
   * Sets where uploads and large reads are kept while they are under way, in files that vanish with
   * the process. The default is {@code java.io.tmpdir}, or {@code /var/tmp} if that is a {@code
   * tmpfs}.
   */
  public UldaServerBuilder spoolDirectory(Path directory) {
    spoolDirectory = requireNonNull(directory, "directory");
    return this;
  }

  /**
   * Fixes how many bytes of the heap the server lives in, which is {@link Limit#HEAP_BYTES}. Most
   * other limits follow it. By default the server has what its host leaves.
   */
  public UldaServerBuilder memory(long bytes) {
    return limit(Limit.HEAP_BYTES, bytes);
  }

  /** Sets a limit. Each constant of {@link Limit} gives its default. */
  public UldaServerBuilder limit(Limit limit, long value) {
    if (limit == Limit.HEAP_BYTES && (value < SharedHeap.LEAST_MEMORY || value > SharedHeap.MAX)) {
      throw new IllegalArgumentException(
          "Limit.HEAP_BYTES, the server's memory, must be from "
              + SharedHeap.LEAST_MEMORY
              + " to the maximum heap of "
              + SharedHeap.MAX
              + ", but is "
              + value);
    }
    if (value < 1 || value > limit.maximum()) {
      throw new IllegalArgumentException(
          "Limit." + limit + " must be from 1 to " + limit.maximum() + ", but is " + value);
    }
    limits.put(limit, value);
    return this;
  }

  /** Sets a timeout. Each constant of {@link Timeout} gives its default. */
  public UldaServerBuilder timeout(Timeout timeout, Duration value) {
    if (value.compareTo(Duration.ofMillis(1)) < 0 || value.compareTo(LONGEST_TIMEOUT) > 0) {
      throw new IllegalArgumentException(
          "Timeout." + timeout + " must be from 1 ms to 10 days, but is " + value);
    }
    timeouts.put(requireNonNull(timeout, "timeout"), value);
    return this;
  }

  /**
   * Returns a server that has not started yet.
   *
   * @throws IllegalStateException if no storage was given
   */
  public UldaServer build() {
    if (storage == null) {
      throw new IllegalStateException(
          "no storage: call storage(...) or openStorage(...), with new InMemoryStorage() for a trial");
    }
    if (ownership != null && ownership.sharing() == Sharing.BY_POLICY && accessPolicy == null) {
      throw new IllegalStateException("Sharing.BY_POLICY needs a policy: call accessRule(...)");
    }
    Settings settings =
        new Settings(
            limits,
            timeouts,
            requireNonNullElse(witnessVerifier, WitnessVerifier.compactV1()),
            proofVerifier,
            accessPolicy,
            observer,
            ownership,
            auditListener,
            lifetimes,
            pluginContext,
            tracer,
            spoolDirectory);
    ConnectionPolicy policy = connectionPolicy;
    return new UldaServer(
        new Configuration(
            settings,
            storage,
            ownsStorage,
            path,
            origins,
            proxies,
            handshake -> PolicyAdmissionRule.of(handshake, policy),
            pluginExecutor,
            logsExceptionMessages,
            healthRoutes,
            List.copyOf(consumers.values())));
  }

  private static <T> T once(String setter, @Nullable T earlier, T value) {
    requireNonNull(value, setter);
    if (earlier != null) {
      String advice = "; to use both, call " + setter + "(first.and(second))";
      throw new IllegalStateException(
          setter + " was already set" + (COMBINABLE.contains(setter) ? advice : ""));
    }
    return value;
  }
}
