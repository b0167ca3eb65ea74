package io.github.ulda4j.simulation;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.RequestedAccess;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Compares what a server's policy was told with what happened. A policy cannot tell equal writes of
 * one client apart, so they share an account.
 */
final class Ledger {
  /** Whether the server has a policy at all. */
  final boolean isKept;

  private final World world;
  private final Map<Access, Account> accounts = new LinkedHashMap<>();

  private static final class Account {
    int permitted;
    int stored;
    int committed;
    int maybeWritten;
    int notWritten;
    int acknowledged;

    int unreported() {
      return permitted - committed - maybeWritten - notWritten;
    }

    boolean isPossible() {
      return unreported() >= 0
          && acknowledged <= committed
          && committed <= stored
          && stored <= permitted - notWritten;
    }
  }

  Ledger(World world) {
    this.world = world;
    this.isKept = world.dice.oneIn(2);
  }

  void permitted(Access access) {
    post(access, account -> account.permitted++);
  }

  void reportedCommitted(Access access) {
    for (Access.Entry entry : access.entries()) {
      world.check(entry.id() != Entry.NEW, Rule.POLICY_HEARS_EACH_OUTCOME_ONCE, access);
    }
    post(access, account -> account.committed++);
  }

  /** Leaves out what the server adds to a request: new IDs, owners and what is stored. */
  private static Access asSent(Access access) {
    List<Access.Entry> asPermitted = new ArrayList<>();
    for (Access.Entry entry : access.entries()) {
      long id = entry.action() == Action.CREATE ? Entry.NEW : entry.id();
      asPermitted.add(new RequestedAccess.Item(entry.action(), id, entry.size()));
    }
    return new RequestedAccess("", access.principal(), null, asPermitted, false);
  }

  void reportedFailed(Access access, boolean maybeWritten) {
    post(access, maybeWritten ? a -> a.maybeWritten++ : a -> a.notWritten++);
  }

  void stored(Op op) {
    post(op, account -> account.stored++);
  }

  void acknowledged(Op op) {
    post(op, account -> account.acknowledged++);
  }

  void checkAllReported() {
    accounts.forEach(
        (access, account) ->
            world.check(account.unreported() == 0, Rule.POLICY_HEARS_EACH_OUTCOME_ONCE, access));
  }

  private void post(Op op, Consumer<Account> posting) {
    if (isKept) {
      List<Access.Entry> entries =
          op.items.stream()
              .map(Item::entry)
              .<Access.Entry>map(
                  entry -> new RequestedAccess.Item(entry.action(), entry.id(), entry.size()))
              .toList();
      post(new RequestedAccess("", op.connection, null, entries, false), posting);
    }
  }

  private void post(Access access, Consumer<Account> posting) {
    Account account = accounts.computeIfAbsent(asSent(access), a -> new Account());
    posting.accept(account);
    world.check(account.isPossible(), Rule.POLICY_HEARS_EACH_OUTCOME_ONCE, access);
  }
}
