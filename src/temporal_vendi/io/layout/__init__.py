"""What in a table or in named arrays is the state, and where its episodes end."""
