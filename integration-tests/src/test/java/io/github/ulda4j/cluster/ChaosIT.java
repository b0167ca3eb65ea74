package io.github.ulda4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.postgres.TestClusterPair;
import io.github.ulda4j.testkit.Transport;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * The long runs of {@code mvn -Pchaos verify}. {@code -Dchaos.faults} sets their length, and {@code
 * -Dchaos.seed} repeats the choices of an earlier one.
 */
@EnabledIfSystemProperty(named = "chaos.faults", matches = ".+")
class ChaosIT {
  private static final int FAULTS = Integer.getInteger("chaos.faults", 0);
  private static final long SEED = Long.getLong("chaos.seed", new Random().nextLong());
  private static final List<Transport> TRANSPORTS =
      List.of(Transport.WEBSOCKET, Transport.WEBSOCKET, Transport.UPGRADE, Transport.POLLING);

  @AutoClose private final TestClusterPair postgres = new TestClusterPair();

  @Test
  void nothingIsLostUnderRandomFaults() {
    survive(Cluster.direct(postgres), FAULTS);
  }

  @Test
  void nothingIsLostUnderRandomFaultsThroughPgBouncer() {
    survive(Cluster.pooled(postgres), FAULTS / 4);
  }

  @Test
  void theLogIsNotKeptForADeadServerOrForOneThatIsCutOffUntilItJoinsAgain() {
    try (Cluster cluster = Cluster.direct(postgres);
        Workload load = new Workload(new Run(cluster), SEED)) {
      cluster.servers.forEach(load::awaitProgress);

      cluster.server(1).kill();
      cluster.server(2).link().refuse();
      cluster.awaitThat("the log grows", () -> cluster.database.count("ulda_log") > 200);

      cluster.awaitThat("both leases end", () -> cluster.database.count("ulda_members") == 1);
      cluster.awaitEmptyLog();
      load.awaitProgress(cluster.server(0));
      assertThat(cluster.database.count("ulda_log")).isZero();
      load.verify();
      assertThat(load.drops(cluster.server(0))).isZero();
      assertThat(cluster.database.count("ulda_members")).isEqualTo(3);
    }
  }

  private static void survive(Cluster cluster, int faults) {
    System.out.println("-Dchaos.seed=" + SEED);
    try (cluster;
        Run run = new Run(cluster);
        JournalReplay journal = new JournalReplay(cluster);
        Workload load = new Workload(run, SEED, TRANSPORTS)) {
      Map<Fault, Integer> counts = Fault.inflict(Fault.mix(faults), load, SEED);

      Run.Totals totals = load.verify();

      System.out.println(faults + " faults " + counts + "\n" + totals);
      assertThat(journal.check()).isGreaterThanOrEqualTo(totals.acknowledged());
      assertThat(totals.notifications()).isPositive();
      assertThat(totals.overQuota()).isPositive();
      cluster.expireDeadMembers();
      cluster.awaitEmptyLog();
    }
  }
}
