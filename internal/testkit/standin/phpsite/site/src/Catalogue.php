<?php

final class Catalogue {

  private PDO $db;

  public function __construct() {
    $this->db = new PDO('mysql:dbname=db;charset=utf8mb4;unix_socket=' . getenv('DB_SOCKET'), 'root');
  }

  /** Returns each product's price in cents, by name. */
  public function prices(): array {
    return $this->db->query('SELECT name, cents FROM products ORDER BY name')->fetchAll(PDO::FETCH_KEY_PAIR);
  }

  public function add(string $name, int $cents): void {
    $this->db->prepare('INSERT INTO products (name, cents) VALUES (?, ?)')->execute([$name, $cents]);
  }

}
