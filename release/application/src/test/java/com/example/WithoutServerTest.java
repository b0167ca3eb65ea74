package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Quota;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

/** This application has no database URL, no embedded database and no settings for its tests. */
@SpringBootTest
class WithoutServerTest {
  @Test
  void closingAnAccountErasesItsRecords(
      @Autowired Application application, @Autowired StorageAdapter storage) throws Exception {
    storage.create(List.of(new NewResource(new byte[1], new byte[100], "ann", Quota.UNLIMITED)));

    assertThat(application.closeAccount("ann")).isOne();
  }

  @Test
  void usingTheDatabaseFailsAndNamesTheMissingSetting(@Autowired DataSource database) {
    assertThatThrownBy(database::getConnection)
        .hasMessageContaining("spring.datasource.url is not set");
  }
}
