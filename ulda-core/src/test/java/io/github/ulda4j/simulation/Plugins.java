package io.github.ulda4j.simulation;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.Quota;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.settings.Settings;
import java.nio.file.Path;

/** A host whose policy, verifiers and observer refuse and throw at random. */
final class Plugins
    implements AccessPolicy, LifetimePolicy, ProofVerifier, WitnessVerifier, ServerObserver {
  private final Server server;
  private final World world;

  private Plugins(Server server) {
    this.server = server;
    this.world = server.world;
  }

  /** Each plugin is sometimes left out, because the server takes other paths without it. */
  static Settings settingsFor(Server server) {
    Plugins plugins = new Plugins(server);
    Dice dice = server.world.dice;
    return new Settings(
        server.world.scenario.limits(),
        server.world.scenario.timeouts(),
        dice.oneIn(4) ? plugins : WitnessVerifier.compactV1(),
        dice.oneIn(4) ? plugins : null,
        server.ledger.isKept ? plugins : null,
        dice.oneIn(8) ? null : plugins,
        plugins.ownership(),
        dice.oneIn(3) ? event -> plugins.run(() -> {}) : null,
        server.world.scenario.expires ? plugins : null,
        null,
        null,
        Path.of(System.getProperty("java.io.tmpdir")));
  }

  private Ownership ownership() {
    if (!world.scenario.hasOwners()) {
      return null;
    }
    Ownership shared = Ownership.byPrincipalName().withSharing(world.scenario.sharing);
    return world.scenario.hasQuota() && world.dice.oneIn(2)
        ? shared.withQuotas(this::quotaOf)
        : shared.withQuota(world.scenario.quota);
  }

  private Quota quotaOf(String owner) {
    server.threads.checkOn(Threads.Kind.PLUGIN);
    return world.scenario.quota;
  }

  @Override
  public boolean permits(Access access) {
    if (access.isRecheck()) {
      return ((Connection) access.principal()).consent.judge(access);
    }
    boolean permitted = decide(access.entries().stream().mapToLong(Access.Entry::id).toArray());
    if (permitted && access.entries().get(0).action() != Action.READ) {
      server.ledger.permitted(access);
    }
    return permitted;
  }

  @Override
  public void committed(Access access) {
    server.ledger.reportedCommitted(access);
    run(() -> {});
  }

  @Override
  public void failed(Access access, boolean maybeWritten) {
    server.ledger.reportedFailed(access, maybeWritten);
    run(() -> {});
  }

  @Override
  public Lifetime lifetimeOf(Access access, Access.Entry entry) {
    run(() -> server.arrivals.excuse(new long[] {entry.id()}, ErrorCode.STORAGE_ERROR));
    return Lifetimes.forSize(entry.size());
  }

  @Override
  public boolean verify(Candidate candidate) {
    return decide(new long[] {candidate.id()});
  }

  @Override
  public Verdict verify(byte[] stored, byte[] candidate) throws Exception {
    run(() -> server.arrivals.senderOf(candidate).excuses.add(ErrorCode.STORAGE_ERROR));
    return WitnessVerifier.compactV1().verify(stored, candidate);
  }

  private boolean decide(long[] ids) {
    run(() -> server.arrivals.excuse(ids, ErrorCode.STORAGE_ERROR));
    boolean denies = world.strikes(Fault.PLUGIN_DENIES);
    if (denies) {
      server.arrivals.excuse(ids, ErrorCode.INVALID_PROOF);
    }
    return !denies;
  }

  private void run(Runnable beforeThrowing) {
    server.threads.checkOn(Threads.Kind.PLUGIN);
    if (world.strikes(Fault.PLUGIN_THROWS)) {
      beforeThrowing.run();
      throw new Injected();
    }
  }

  @Override
  public void commandFinished(String command, String outcome, long nanos) {
    observe();
  }

  @Override
  public void storageCalled(String call, int commands, long nanos) {
    observe();
  }

  @Override
  public void connectionClosed(CloseReason reason) {
    world.note(reason);
    world.check(
        reason == CloseReason.CLIENT_CLOSED
            || reason == CloseReason.OUTPUT_STALLED
            || (reason == CloseReason.SHUTDOWN && server.isStopping())
            || server.causesToClose.contains(reason),
        Rule.DISCONNECTS_ARE_JUSTIFIED,
        reason);
    observe();
  }

  private void observe() {
    server.threads.checkUnlocked();
    if (world.strikes(Fault.OBSERVER_THROWS)) {
      throw new Injected();
    }
  }
}
