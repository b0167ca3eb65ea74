package io.github.ulda4j.benchmarks;

import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.postgres.PostgresStorage;

/** A server that deals its connections out to owners in turn, under a quota that none reaches. */
public final class OwnedServer {
  static final Ownership OWNERSHIP = Ownership.byPrincipalName().withQuota(Quota.ofBytes(1L << 40));

  private OwnedServer() {}

  /** Takes a port, a database URL and the number of owners, which is 0 for no ownership. */
  public static void main(String[] args) {
    int owners = Integer.parseInt(args[2]);
    UldaServerBuilder builder =
        UldaServer.builder()
            .storage(PostgresStorage.open(args[1]))
            .connectionPolicy(Plugins.users(Math.max(1, owners)));
    if (owners > 0) {
      builder.ownership(OWNERSHIP);
    }
    builder.build().listen("127.0.0.1", Integer.parseInt(args[0]));
  }
}
