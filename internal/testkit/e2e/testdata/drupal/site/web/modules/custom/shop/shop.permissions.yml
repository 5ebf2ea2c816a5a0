manage shop:
  title: 'Manage the shop'
