<?php

require __DIR__ . '/../src/autoload.php';

$catalogue = new Catalogue();
if (isset($_POST['name'])) {
  $catalogue->add($_POST['name'], 100);
}
?>
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Sample shop</title>
<h1>Sample shop at <?= htmlspecialchars($_SERVER['HTTP_HOST']) ?></h1>
<ul>
<?php foreach ($catalogue->prices() as $name => $cents): ?>
  <li><?= htmlspecialchars($name) ?>: <?= Price::format($cents) ?></li>
<?php endforeach ?>
</ul>
<form method="post">
  <label>Product <input id="name" name="name"></label>
  <button id="add">Add</button>
</form>
</html>
